// Copying and inlining functions, with the analyses kept true.

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

extern "C" {

// Null unless the body is the one that will run, and no attribute forbids inlining it.
Function *jscop_inlinable_callee(FunctionAnalysisManager *Analyses, CallBase *Call) {
  Function *Callee = Call->getCalledFunction();
  if (!Callee || Callee->isDeclaration())
    return nullptr;
  auto Library = [&](Function &F) -> const TargetLibraryInfo & {
    return Analyses->getResult<TargetLibraryAnalysis>(F);
  };
  auto Decision = getAttributeBasedInliningDecision(
      *Call, Callee, Analyses->getResult<TargetIRAnalysis>(*Callee), Library);
  return (!Decision || Decision->isSuccess()) && isInlineViable(*Callee).isSuccess() ? Callee : nullptr;
}

void jscop_inline(FunctionAnalysisManager *Analyses, CallBase *Call) {
  Function *Caller = Call->getFunction();
  InlineFunctionInfo Info;
  InlineFunction(*Call, Info, /*MergeAttributes=*/true);
  Analyses->invalidate(*Caller, PreservedAnalyses::none());
}

void jscop_run_passes(FunctionPassManager *Passes, FunctionAnalysisManager *Analyses, Function *F) {
  Passes->run(*F, *Analyses);
}

Function *jscop_copy_function(Function *F) {
  ValueToValueMapTy Copies;
  return CloneFunction(F, Copies);
}

void jscop_erase_function(FunctionAnalysisManager *Analyses, Function *F) {
  Analyses->clear(*F, F->getName());
  F->eraseFromParent();
}
}
