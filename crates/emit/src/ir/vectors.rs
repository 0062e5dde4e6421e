//! Tells LLVM which vectors a function of ours is to have.

use jscop_detect::Region;
use jscop_llvm::{Function, Opcode};
use jscop_loops::Node;
use jscop_model::{Machine, Mark};

const LEGAL_VECTOR_WIDTH: &str = "min-legal-vector-width";

/// Without this, x86 splits each vector of `body` that is wider than it prefers, and LLVM packs
/// interleaved scalar chains into slow vectors of its own.
pub(crate) fn allow_vectors(function: Function, region: &Region, machine: Machine, body: &Node) {
    // Copies that a pragma asked for are LLVM's to vectorize.
    if has_scalar_copies(body) && region.pragmas.requests.is_empty() {
        function.add_attribute("noimplicitfloat");
        // One mispredicted branch would hold up all the chains.
        let instructions = function.blocks().flat_map(|block| block.instructions());
        let selects =
            instructions.filter(|instruction| instruction.opcode() == Some(Opcode::Select));
        selects.for_each(|select| function.expect_either(select));
    }
    let has_vectors = body.instances().iter().any(|instance| instance.lanes > 1);
    let legal = function.setting(LEGAL_VECTOR_WIDTH).and_then(|bits| bits.parse::<u16>().ok());
    if let (true, Some(legal)) = (has_vectors, legal) {
        function.set_setting(LEGAL_VECTOR_WIDTH, &legal.max(machine.vector_bits).to_string());
    }
}

fn has_scalar_copies(node: &Node) -> bool {
    matches!(node, Node::For(inner) if matches!(inner.mark, Some(Mark::Jam(_))))
        && node.instances().iter().all(|instance| instance.lanes == 1)
        || node.children().into_iter().any(has_scalar_copies)
}
