// Virtual calls, the thunks of multiple inheritance, lambdas and static constructors.
#include "harness.h"

extern "C" __attribute__((used)) void __cxa_pure_virtual() { probe_exit(1); }
void operator delete(void *, size_t) noexcept { probe_exit(1); }
inline void *operator new(size_t, void *place) noexcept { return place; }

namespace hal {

struct Stream {
    virtual void put(char byte) = 0;
    virtual void flush() { HOLD(32); }

    NOINLINE void print(const char *text)
    {
        while (*text)
            put(*text++);
        flush();
    }
};

struct Sleeper {
    virtual int suspend(int level) = 0;
};

template <int Fifo> struct Uart : Stream {
    void put(char byte) override
    {
        HOLD(Fifo);
        ESCAPE(byte);
    }
};

struct Usb : Stream, Sleeper {
    Usb() { ESCAPE(this); }
    void put(char byte) override { last = byte; }
    void flush() override { HOLD(256); }

    int suspend(int level) override
    {
        HOLD(900);
        return level + last;
    }

    char last = 0;
};

struct Lock {
    virtual ~Lock() { ESCAPE(this); }
};

struct FlashLock : Lock {
    ~FlashLock() override { HOLD(180); }
};

// A reference to any callable, as etl::delegate is.
class Delegate {
    void *callable;
    int (*invoke)(void *, int);

public:
    template <class F>
    explicit Delegate(F &f)
        : callable(&f), invoke([](void *erased, int x) { return (*static_cast<F *>(erased))(x); })
    {
    }

    NOINLINE int operator()(int x) const { return invoke(callable, x); }
};

} // namespace hal

static hal::Usb usb;

//@ entry virtual_calls bounded indirect
ENTRY(virtual_calls)
{
    hal::Uart<16> debug;
    hal::Uart<128> modem;
    hal::Stream *streams[] = {&debug, &modem, &usb};
    for (hal::Stream *stream : streams)
        OPAQUE(stream)->print("ok");
}

//@ entry second_base bounded indirect
ENTRY(second_base) { ESCAPE(OPAQUE(static_cast<hal::Sleeper *>(&usb))->suspend(2)); }

//@ entry virtual_destructor bounded indirect
ENTRY(virtual_destructor)
{
    alignas(hal::FlashLock) char place[sizeof(hal::FlashLock)];
    hal::Lock *lock = new (place) hal::FlashLock;
    OPAQUE(lock)->~Lock();
}

//@ entry member_pointer bounded indirect
ENTRY(member_pointer)
{
    void (hal::Stream::*action)() = &hal::Stream::flush;
    (usb.*OPAQUE(action))();
}

//@ entry lambdas bounded indirect
ENTRY(lambdas)
{
    int offset = OPAQUE(3);
    auto calibrate = [&](int raw) {
        HOLD(210);
        return raw + offset;
    };
    hal::Delegate delegate(calibrate);
    ESCAPE((*OPAQUE(&delegate))(40));
}

int main()
{
    MEASURE(virtual_calls);
    MEASURE(second_base);
    MEASURE(virtual_destructor);
    MEASURE(member_pointer);
    MEASURE(lambdas);
    return 0;
}
