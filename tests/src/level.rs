//! The instruction sets that generated code is tested for.

#[derive(Clone, Copy, Debug)]
pub enum Level {
    Sse2,
    Avx2,
    Avx512,
}

impl Level {
    pub fn march(self) -> &'static str {
        match self {
            Self::Sse2 => "x86-64",
            Self::Avx2 => "x86-64-v3",
            Self::Avx512 => "x86-64-v4",
        }
    }

    #[cfg(target_arch = "x86_64")]
    pub fn runs_here(self) -> bool {
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        match self {
            Self::Sse2 => true,
            Self::Avx2 => has!("avx2", "fma", "bmi1", "bmi2", "f16c", "lzcnt", "movbe"),
            Self::Avx512 => has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn runs_here(self) -> bool {
        false
    }
}
