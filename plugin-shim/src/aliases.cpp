// Questions to LLVM's alias analysis, each about any pair of iterations.
//
// By default it answers for one iteration: two pointers that change places in each are never equal
// at one time, yet they reach the same memory. Sizes and alias scopes speak of one iteration too, so
// they are left out.

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace {

struct AnyIterations : BatchAAResults {
  AnyIterations(FunctionAnalysisManager *Analyses, Function *F)
      : BatchAAResults(Analyses->getResult<AAManager>(*F)) {
    enableCrossIterationMode();
  }
};

MemoryLocation around(Value *Address, Instruction *Access) {
  AAMDNodes Tags;
  Tags.TBAA = Access->getMetadata(LLVMContext::MD_tbaa);
  return MemoryLocation::getBeforeOrAfter(Address, Tags);
}

} // namespace

extern "C" {

bool jscop_is_own_object(Value *Pointer) {
  auto *Global = dyn_cast<GlobalVariable>(Pointer);
  return Global ? !Global->isDeclaration() : isIdentifiedFunctionLocal(Pointer);
}

bool jscop_never_alias(FunctionAnalysisManager *Analyses, Function *F, Value *A, Value *B) {
  return AnyIterations(Analyses, F)
      .isNoAlias(MemoryLocation::getBeforeOrAfter(A), MemoryLocation::getBeforeOrAfter(B));
}

bool jscop_may_overwrite(FunctionAnalysisManager *Analyses, Instruction *Writer, Instruction *Load) {
  AnyIterations Aliases(Analyses, Load->getFunction());
  MemoryLocation Read = around(getLoadStorePointerOperand(Load), Load);
  if (isa<LoadInst>(Load) && !isModSet(Aliases.getModRefInfoMask(Read)))
    return false;
  if (auto *Store = dyn_cast<StoreInst>(Writer))
    return !Aliases.isNoAlias(around(Store->getPointerOperand(), Store), Read);
  if (auto *Block = dyn_cast<MemIntrinsic>(Writer))
    return !Aliases.isNoAlias(around(Block->getRawDest(), Block), Read);
  return isModSet(Aliases.getModRefInfo(Writer, Read));
}
}
