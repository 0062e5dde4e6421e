//! isl's dataflow analysis.

use crate::UnionMap;

object!(pub(crate) AccessInfo: isl_union_access_info_copy, isl_union_access_info_free);
object!(
    /// For each sink, the sources that may have last touched its cell.
    pub Flow: isl_union_flow_copy, isl_union_flow_free
);

impl UnionMap {
    taking! { fn to_sink(&self) -> AccessInfo = isl_union_access_info_from_sink; }
}

impl AccessInfo {
    taking! {
        fn with_must_source(&self, accesses: &UnionMap) -> AccessInfo = isl_union_access_info_set_must_source;
        fn with_may_source(&self, accesses: &UnionMap) -> AccessInfo = isl_union_access_info_set_may_source;
        fn with_schedule(&self, times: &UnionMap) -> AccessInfo = isl_union_access_info_set_schedule_map;
        fn compute(&self) -> Flow = isl_union_access_info_compute_flow;
    }
}

impl Flow {
    /// Accesses are `{ instance -> cell }`; `times` is `{ instance -> timestamp }` in one space.
    pub fn new(
        sinks: &UnionMap,
        must_sources: &UnionMap,
        may_sources: &UnionMap,
        times: &UnionMap,
    ) -> Self {
        sinks
            .to_sink()
            .with_must_source(must_sources)
            .with_may_source(may_sources)
            .with_schedule(times)
            .compute()
    }

    keeping! {
        /// `{ source -> sink }`
        pub fn dependences(&self) -> UnionMap = isl_union_flow_get_may_dependence;
        /// `{ sink -> cell }` where no source need have come before.
        pub fn without_source(&self) -> UnionMap = isl_union_flow_get_may_no_source;
    }
}
