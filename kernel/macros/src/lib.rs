//! Attributes that connect an application's functions to the kernel. Each leaves the function as
//! it is, and adds the symbol that the vector table or the kernel refers to.

#![forbid(unsafe_code)]

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemFn, Path, Result, ReturnType, Type, parse::Nothing, parse2};

/// Marks the function that the main task runs: `fn(cortex_m::Peripherals)`, returning `()` or `!`.
#[proc_macro_attribute]
pub fn main(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    finish(expand_main(arguments.into(), item.into()))
}

/// Makes a `fn()` the handler of an interrupt. A panic in it unwinds the handler alone.
///
/// The argument is a name from `hopter::board::Interrupt`, or a path such as
/// `pac::Interrupt::TIM2`.
#[proc_macro_attribute]
pub fn handler(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    finish(expand_handler(arguments.into(), item.into()))
}

/// Marks the `fn(&PanicInfo)` that reports each panic, in the context that panicked.
#[proc_macro_attribute]
pub fn panic_hook(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let parameter = quote!(&::core::panic::PanicInfo<'_>);
    finish(expand_hook(
        "__hopter_panic_hook",
        parameter,
        arguments.into(),
        item.into(),
    ))
}

/// Marks the `fn(Fault)` that runs before the kernel halts the system.
#[proc_macro_attribute]
pub fn fault_hook(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let parameter = quote!(::hopter::debug::Fault);
    finish(expand_hook(
        "__hopter_fault_hook",
        parameter,
        arguments.into(),
        item.into(),
    ))
}

fn finish(expansion: Result<TokenStream>) -> proc_macro::TokenStream {
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

fn expand_main(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    parse2::<Nothing>(arguments)?;
    let function = plain_function(item, 1, "one parameter, of type `cortex_m::Peripherals`")?;
    let name = &function.sig.ident;
    Ok(quote! {
        #function
        const _: () = {
            #[unsafe(export_name = "main")]
            extern "C-unwind" fn __hopter_boot() -> ! {
                // SAFETY: the reset handler calls this function, once.
                unsafe { ::hopter::__private::start(|peripherals| #name(peripherals)) }
            }
        };
    })
}

fn expand_handler(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let unnamed = || Error::new_spanned(&arguments, "name the interrupt, as in `#[handler(TIM2)]`");
    let interrupt: Path = parse2(arguments.clone()).map_err(|_| unnamed())?;
    let vector = interrupt
        .segments
        .last()
        .ok_or_else(unnamed)?
        .ident
        .to_string();
    // A misspelt name would link, and the handler would never run.
    let exists = match interrupt.get_ident() {
        Some(name) => quote!(::hopter::__interrupt_exists!(#name);),
        None => quote!(let _ = #interrupt;),
    };
    let function = plain_function(item, 0, "no parameters")?;
    let name = &function.sig.ident;
    Ok(quote! {
        #function
        const _: () = {
            #[unsafe(export_name = #vector)]
            extern "C-unwind" fn __hopter_vector() {
                #exists
                ::hopter::__private::run_handler(|| #name())
            }
        };
    })
}

fn expand_hook(
    symbol: &str,
    parameter: TokenStream,
    arguments: TokenStream,
    item: TokenStream,
) -> Result<TokenStream> {
    parse2::<Nothing>(arguments)?;
    let function = plain_function(item, 1, "one parameter")?;
    let name = &function.sig.ident;
    Ok(quote! {
        #function
        const _: () = {
            #[unsafe(export_name = #symbol)]
            fn __hopter_hook(event: #parameter) {
                #name(event)
            }
        };
    })
}

/// Parses a function that the kernel can call and that has no result to lose.
fn plain_function(item: TokenStream, arity: usize, parameters: &str) -> Result<ItemFn> {
    let function: ItemFn = parse2(item)?;
    let signature = &function.sig;
    let returns_nothing = match &signature.output {
        ReturnType::Default => true,
        ReturnType::Type(_, result) => match &**result {
            Type::Tuple(tuple) => tuple.elems.is_empty(),
            other => matches!(other, Type::Never(_)),
        },
    };
    let requirement = if signature.asyncness.is_some() {
        "not be `async`"
    } else if signature.unsafety.is_some() {
        "not be `unsafe`"
    } else if signature.abi.is_some() {
        "use the Rust ABI, so that a panic can unwind out of it"
    } else if signature.inputs.len() != arity {
        &format!("take {parameters}")
    } else if !returns_nothing {
        "return `()` or `!`"
    } else {
        return Ok(function);
    };
    Err(Error::new_spanned(
        signature,
        format!("this function must {requirement}"),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn main_names_what_is_wrong_with_a_signature() {
        for (item, expected) in [
            (
                quote!(
                    async fn f(p: P) {}
                ),
                "not be `async`",
            ),
            (
                quote!(
                    unsafe fn f(p: P) {}
                ),
                "not be `unsafe`",
            ),
            (
                quote!(
                    extern "C" fn f(p: P) {}
                ),
                "use the Rust ABI",
            ),
            (
                quote!(
                    fn f() {}
                ),
                "take one parameter",
            ),
            (
                quote!(
                    fn f(p: P) -> u8 {
                        0
                    }
                ),
                "return `()` or `!`",
            ),
        ] {
            let error = expand_main(quote!(), item).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn main_may_return_or_diverge() {
        assert!(
            expand_main(
                quote!(),
                quote!(
                    fn f(p: P) -> () {}
                )
            )
            .is_ok()
        );
        assert!(
            expand_main(
                quote!(),
                quote!(
                    fn f(p: P) -> ! {
                        loop {}
                    }
                )
            )
            .is_ok()
        );
    }

    #[test]
    fn a_handler_needs_an_interrupt_and_no_parameters() {
        let error = |arguments, item| expand_handler(arguments, item).unwrap_err().to_string();
        assert!(
            error(
                quote!(),
                quote!(
                    fn f() {}
                )
            )
            .contains("name the interrupt")
        );
        assert!(
            error(
                quote!(TIM2),
                quote!(
                    fn f(x: u8) {}
                )
            )
            .contains("take no parameters")
        );
    }
}
