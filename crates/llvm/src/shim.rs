//! The functions of `plugin-shim`.

use std::ffi::{c_char, c_uint, c_void};

use inkwell::llvm_sys::prelude::*;

pub(crate) type Analyses = *mut c_void;
pub(crate) type LoopRef = *mut c_void;
pub(crate) type Run = extern "C" fn(LLVMValueRef, Analyses) -> bool;
pub(crate) type Passes = *mut c_void;
pub(crate) type Visit = extern "C" fn(c_uint, LLVMModuleRef, Analyses, Passes) -> bool;

unsafe extern "C" {
    pub(crate) fn jscop_describe_plugin(
        info: *mut c_void,
        version: *const c_char,
        run: Run,
        visit: Visit,
    );
    pub(crate) fn jscop_loop_of(analyses: Analyses, block: LLVMBasicBlockRef) -> LoopRef;
    pub(crate) fn jscop_loop_parent(inner: LoopRef) -> LoopRef;
    pub(crate) fn jscop_loop_header(inner: LoopRef) -> LLVMBasicBlockRef;
    pub(crate) fn jscop_loop_latch(inner: LoopRef) -> LLVMBasicBlockRef;
    pub(crate) fn jscop_never_alias(
        analyses: Analyses,
        function: LLVMValueRef,
        a: LLVMValueRef,
        b: LLVMValueRef,
    ) -> bool;
    pub(crate) fn jscop_may_overwrite(
        analyses: Analyses,
        writer: LLVMValueRef,
        load: LLVMValueRef,
    ) -> bool;
    pub(crate) fn jscop_is_own_object(pointer: LLVMValueRef) -> bool;
    pub(crate) fn jscop_is_cold(analyses: Analyses, block: LLVMBasicBlockRef) -> bool;
    pub(crate) fn jscop_has_vector_variants(
        analyses: Analyses,
        function: LLVMValueRef,
        name: *const u8,
        length: usize,
    ) -> bool;
    pub(crate) fn jscop_has_feature(function: LLVMValueRef, name: *const u8, length: usize)
    -> bool;
    pub(crate) fn jscop_is_alike_on_any_thread(
        analyses: Analyses,
        instruction: LLVMValueRef,
    ) -> bool;
    pub(crate) fn jscop_wants_remarks(context: LLVMContextRef) -> bool;
    pub(crate) fn jscop_remark(
        function: LLVMValueRef,
        at: LLVMMetadataRef,
        passed: bool,
        text: *const u8,
        length: usize,
    );
    pub(crate) fn jscop_diagnose(
        function: LLVMValueRef,
        is_error: bool,
        text: *const u8,
        length: usize,
    );

    pub(crate) fn jscop_inlinable_callee(analyses: Analyses, call: LLVMValueRef) -> LLVMValueRef;
    pub(crate) fn jscop_inline(analyses: Analyses, call: LLVMValueRef);
    pub(crate) fn jscop_run_passes(passes: Passes, analyses: Analyses, function: LLVMValueRef);
    pub(crate) fn jscop_import(module: LLVMModuleRef, bitcode: *const u8, length: usize) -> bool;
    pub(crate) fn jscop_copy_function(function: LLVMValueRef) -> LLVMValueRef;
    pub(crate) fn jscop_erase_function(analyses: Analyses, function: LLVMValueRef);

    pub(crate) fn jscop_flags(value: LLVMValueRef) -> c_uint;
    pub(crate) fn jscop_signed_range(instruction: LLVMValueRef, bounds: *mut i64);
    pub(crate) fn jscop_call_effects(call: LLVMValueRef) -> c_uint;
    pub(crate) fn jscop_is_speculatable(instruction: LLVMValueRef) -> bool;
    pub(crate) fn jscop_is_same_operation(a: LLVMValueRef, b: LLVMValueRef) -> bool;
    pub(crate) fn jscop_is_widenable(instruction: LLVMValueRef) -> bool;
    pub(crate) fn jscop_operand_stays_scalar(instruction: LLVMValueRef, position: c_uint) -> bool;
    pub(crate) fn jscop_opcode_name(instruction: LLVMValueRef) -> *const c_char;
    pub(crate) fn jscop_metadata_operand(
        node: LLVMMetadataRef,
        position: c_uint,
    ) -> LLVMMetadataRef;
    pub(crate) fn jscop_metadata_name(node: LLVMMetadataRef, length: *mut usize) -> *const c_char;
    pub(crate) fn jscop_metadata_number(value: LLVMMetadataRef) -> u64;
    pub(crate) fn jscop_variable_name(value: LLVMValueRef, length: *mut usize) -> *const c_char;

    pub(crate) fn jscop_build_like(
        builder: LLVMBuilderRef,
        model: LLVMValueRef,
        result: LLVMTypeRef,
        operands: *const LLVMValueRef,
        count: c_uint,
        keeps_flags: bool,
    ) -> LLVMValueRef;
    pub(crate) fn jscop_build_intrinsic(
        builder: LLVMBuilderRef,
        name: *const u8,
        length: usize,
        result: LLVMTypeRef,
        operands: *const LLVMValueRef,
        count: c_uint,
    ) -> LLVMValueRef;
    pub(crate) fn jscop_build_masked_load(
        builder: LLVMBuilderRef,
        result: LLVMTypeRef,
        address: LLVMValueRef,
        alignment: c_uint,
        mask: LLVMValueRef,
    ) -> LLVMValueRef;
    pub(crate) fn jscop_build_masked_store(
        builder: LLVMBuilderRef,
        stored: LLVMValueRef,
        address: LLVMValueRef,
        alignment: c_uint,
        mask: LLVMValueRef,
    ) -> LLVMValueRef;
    pub(crate) fn jscop_new_alias_scopes(
        context: LLVMContextRef,
        scopes: *mut LLVMMetadataRef,
        count: c_uint,
    );
    pub(crate) fn jscop_new_access_group(context: LLVMContextRef) -> LLVMMetadataRef;
    pub(crate) fn jscop_join_access_group(access: LLVMValueRef, group: LLVMMetadataRef);
    pub(crate) fn jscop_set_loop_properties(
        latch: LLVMValueRef,
        properties: *const LLVMMetadataRef,
        count: c_uint,
    );
    pub(crate) fn jscop_reroute_edge(
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
        first: LLVMBasicBlockRef,
        last: LLVMBasicBlockRef,
    );
    pub(crate) fn jscop_restore_edge(
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
        first: LLVMBasicBlockRef,
        last: LLVMBasicBlockRef,
    );
    pub(crate) fn jscop_move_instructions(block: LLVMBasicBlockRef, place: LLVMValueRef);
    pub(crate) fn jscop_call_unless_null(call: LLVMValueRef);
    pub(crate) fn jscop_delete_functions(functions: *const LLVMValueRef, count: c_uint);
    pub(crate) fn jscop_verify(function: LLVMValueRef) -> *mut c_char;
    pub(crate) fn jscop_merge_definitions(
        original: LLVMValueRef,
        other_block: LLVMBasicBlockRef,
        other: LLVMValueRef,
    );
    pub(crate) fn jscop_adopt_locations(new: LLVMValueRef, old: LLVMValueRef);
    pub(crate) fn jscop_locate_somewhere(builder: LLVMBuilderRef);
    pub(crate) fn jscop_delete_blocks(blocks: *const LLVMBasicBlockRef, count: c_uint);
}
