//! The macros that turn a table of isl functions into safe methods.
//!
//! isl marks each object argument as taken or kept. `taking!` binds functions that take all of
//! them, and passes copies; `keeping!` binds functions that keep all of them.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use crate::context::{Result, failure};

pub(crate) type Raw = *mut c_void;

/// Declares a C function at the one place that calls it.
macro_rules! call {
    ($function:ident($($value:expr => $type:ty),*) $(-> $returned:ty)?) => {{
        unsafe extern "C" {
            fn $function($(_: $type),*) $(-> $returned)?;
        }
        $function($($value),*)
    }};
}

/// A Rust value that can be passed to isl.
pub(crate) trait Argument {
    type C;
    fn is_failed(&self) -> bool {
        false
    }
    fn lend(&self) -> Self::C;
    fn give(&self) -> Self::C {
        self.lend()
    }
}

/// A Rust value that is made from what isl returns.
pub(crate) trait Returned {
    type C;
    fn failed() -> Self;
    /// # Safety
    /// `raw` must come from an isl function with the matching return type and ownership.
    unsafe fn receive(raw: Self::C) -> Self;
}

impl Argument for usize {
    type C = c_int;
    fn is_failed(&self) -> bool {
        c_int::try_from(*self).is_err()
    }
    fn lend(&self) -> c_int {
        *self as c_int
    }
}

impl Argument for i32 {
    type C = c_int;
    fn lend(&self) -> c_int {
        *self
    }
}

impl Returned for Result<usize> {
    type C = c_int;
    fn failed() -> Self {
        Err(failure())
    }
    unsafe fn receive(raw: c_int) -> Self {
        usize::try_from(raw).map_err(|_| failure())
    }
}

impl Returned for Result<bool> {
    type C = c_int;
    fn failed() -> Self {
        Err(failure())
    }
    unsafe fn receive(raw: c_int) -> Self {
        if raw < 0 { Err(failure()) } else { Ok(raw > 0) }
    }
}

/// A name that isl still owns.
impl Returned for Option<String> {
    type C = *const c_char;
    fn failed() -> Self {
        None
    }
    unsafe fn receive(raw: *const c_char) -> Self {
        // SAFETY: isl's names end in NUL and live as long as the object that was asked.
        (!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }.to_string_lossy().into_owned())
    }
}

/// A text that the caller must free.
impl Returned for Result<String> {
    type C = *mut c_char;
    fn failed() -> Self {
        Err(failure())
    }
    unsafe fn receive(raw: *mut c_char) -> Self {
        // SAFETY: the text is read before it is freed, and isl has it from this allocator.
        unsafe {
            let text = <Option<String>>::receive(raw);
            jscop_isl_sys::allocator::mi_free(raw.cast());
            text.ok_or_else(failure)
        }
    }
}

/// Text with a NUL in it becomes `None`, not a shorter text.
pub(crate) fn c_text(text: &str) -> Option<CString> {
    CString::new(text).ok()
}

macro_rules! object {
    ($(#[$doc:meta])* $visibility:vis $name:ident: $copy:ident, $free:ident $(, $print:ident)?) => {
        $(#[$doc])*
        $visibility struct $name(pub(crate) $crate::binding::Raw);

        impl Clone for $name {
            fn clone(&self) -> Self {
                // SAFETY: the pointer is null or owned, and isl copies either.
                Self(unsafe { call!($copy(self.0 => $crate::binding::Raw) -> $crate::binding::Raw) })
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: the pointer is null or owned, and is not used again.
                unsafe { call!($free(self.0 => $crate::binding::Raw) -> $crate::binding::Raw) };
            }
        }

        impl $crate::binding::Argument for &$name {
            type C = $crate::binding::Raw;
            fn is_failed(&self) -> bool {
                self.0.is_null()
            }
            fn lend(&self) -> Self::C {
                self.0
            }
            fn give(&self) -> Self::C {
                std::mem::ManuallyDrop::new((*self).clone()).0
            }
        }

        impl $crate::binding::Returned for $name {
            type C = $crate::binding::Raw;
            fn failed() -> Self {
                $crate::context::failure();
                Self(std::ptr::null_mut())
            }
            unsafe fn receive(raw: Self::C) -> Self {
                if raw.is_null() { Self::failed() } else { Self(raw) }
            }
        }

        $(
            impl $name {
                keeping! { pub fn text(&self) -> $crate::Result<String> = $print; }
            }

            impl std::fmt::Debug for $name {
                fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                    formatter.write_str(self.text().as_deref().unwrap_or("<failed>"))
                }
            }
        )?
    };
}

macro_rules! bind {
    ($pass:ident: $(
        $(#[$doc:meta])*
        $visibility:vis fn $method:ident(&self $(, $argument:ident: $type:ty)*) -> $returned:ty = $function:ident;
    )*) => {$(
        $(#[$doc])*
        #[must_use]
        #[allow(clippy::double_must_use, reason = "one attribute serves objects and results")]
        $visibility fn $method(&self $(, $argument: $type)*) -> $returned {
            use $crate::binding::{Argument, Raw, Returned};
            unsafe extern "C" {
                fn $function(_: Raw $(, _: <$type as Argument>::C)*) -> <$returned as Returned>::C;
            }
            if Argument::is_failed(&self) $(|| Argument::is_failed(&$argument))* {
                return Returned::failed();
            }
            // SAFETY: no argument is null, and the table entry follows isl's declaration.
            unsafe { Returned::receive($function(Argument::$pass(&self) $(, Argument::$pass(&$argument))*)) }
        }
    )*};
}

macro_rules! taking {
    ($($table:tt)*) => { bind! { give: $($table)* } };
}

macro_rules! keeping {
    ($($table:tt)*) => { bind! { lend: $($table)* } };
}

/// Binds an isl list, and a method of `$owner` that gives its items.
macro_rules! list {
    ($list:ident of $item:ident: $copy:ident, $free:ident, $size:ident, $at:ident;
     $(#[$doc:meta])* $owner:ident::$method:ident = $get:ident) => {
        object!(pub(crate) $list: $copy, $free);

        impl $list {
            keeping! {
                fn size(&self) -> $crate::Result<usize> = $size;
                fn at(&self, position: usize) -> $item = $at;
            }
        }

        impl $owner {
            keeping! { fn $get(&self) -> $list = $get; }

            $(#[$doc])*
            pub fn $method(&self) -> $crate::Result<Vec<$item>> {
                let list = self.$get();
                Ok((0..list.size()?).map(|position| list.at(position)).collect())
            }
        }
    };
}
