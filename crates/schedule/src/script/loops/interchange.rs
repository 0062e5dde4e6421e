//! `interchange`: two loops of a nest change places.

use itertools::Itertools;
use jscop_model::Error;

use crate::script::Draft;
use crate::script::words::Words;

pub(in crate::script) fn interchange(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let [outer, inner] = words.nested_loops(&draft.proposal)?;
    let mut depths = (outer.depth..=inner.depth).collect_vec();
    depths.swap(0, inner.depth - outer.depth);
    inner.permute(&mut draft.proposal.order, &depths);
    Ok(())
}
