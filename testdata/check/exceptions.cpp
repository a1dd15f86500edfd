/* Throws through frames of many shapes. It exits with 0 only if each was unwound correctly. */
#include "harness.h"

extern "C" void call_back(void (*callback)());

struct Failure {};
struct Other {};

static volatile int cleanups;

struct Counted {
    NOINLINE ~Counted() { cleanups = cleanups + 1; }
};

/* An exception passes every call that these make to each other. */
namespace unwound {

NOINLINE void fail()
{
    if (OPAQUE(true))
        throw Failure{};
}

NOINLINE void large_frame()
{
    HOLD(1500);
    fail();
    ESCAPE(held);
}

NOINLINE void many_registers()
{
    __asm__ volatile("" ::: "r4", "r5", "r6", "r8", "r9", "r10");
#ifdef __ARM_FP
    __asm__ volatile("" ::: "d8", "d9");
#endif
    large_frame();
    barrier();
}

NOINLINE void clean_up()
{
    Counted counted;
    many_registers();
}

NOINLINE void catch_another()
{
    try {
        call_back(clean_up);
    } catch (const Other &) {
        cleanups = -1;
    }
}

NOINLINE bool catch_all()
{
    try {
        catch_another();
    } catch (...) {
        return true;
    }
    return false;
}

} // namespace unwound

/* It could throw, and the language would end the program. GCC says so by writing no row. */
NOINLINE void promise(bool is_kept) noexcept
{
    if (!is_kept)
        unwound::fail();
    barrier();
}

/* The library's own brings a demangler along. */
namespace __gnu_cxx {
void __verbose_terminate_handler() { probe_exit(1); }
} // namespace __gnu_cxx

int main()
{
    promise(OPAQUE(true));
    bool is_caught = unwound::catch_all();
    /* Nothing would catch this, so it does no harm that the start-up code has no table. */
    if (OPAQUE(false))
        unwound::fail();
    return !(is_caught && cleanups == 1);
}
