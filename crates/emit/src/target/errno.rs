//! Reading and writing `errno`.

use jscop_llvm::{Builder, Function, Value};

use crate::target::platform::errno_location;

const INT_BYTES: u32 = 4;

/// The `errno` of the thread at hand. Its accesses are volatile, because LLVM believes that `malloc`
/// and its like leave it alone, and would drop the store that restores it.
pub(crate) struct Errno<'a> {
    builder: &'a Builder,
    address: Value,
}

impl<'a> Errno<'a> {
    pub fn is_known(function: Function) -> bool {
        errno_location(function).is_some()
    }

    pub fn new(builder: &'a Builder) -> Self {
        let location = errno_location(builder.function()).expect("errno is known");
        let address = builder.call(location, builder.function().pointer(), &[]);
        Self { builder, address }
    }

    pub fn address(&self) -> Value {
        self.address
    }

    pub fn get(&self) -> Value {
        let int = self.builder.function().integer(32);
        self.builder.load(int, self.address, INT_BYTES, None).volatile()
    }

    pub fn set(&self, value: Value) {
        self.builder.store(value, self.address, INT_BYTES, None).volatile();
    }

    /// Hides from the program what our own calls of a library do to it.
    pub fn preserved<T>(builder: &'a Builder, calls: impl FnOnce() -> T) -> T {
        let errno = Self::is_known(builder.function()).then(|| Self::new(builder));
        let before = errno.as_ref().map(Self::get);
        let result = calls();
        if let Some((errno, before)) = errno.zip(before) {
            errno.set(before);
        }
        result
    }
}
