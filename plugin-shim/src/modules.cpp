// Copying, importing and inlining functions, with the analyses kept true.

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/Linker/Linker.h>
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

// Adds the bitcode's functions at the end of the module, as code for its target. Their names
// get the prefix `jscop.`, which no name in a source can have.
bool jscop_import(Module *M, const char *Bitcode, size_t Length) {
  auto Parsed = parseBitcodeFile(MemoryBufferRef(StringRef(Bitcode, Length), "runtime"), M->getContext());
  if (!Parsed) {
    consumeError(Parsed.takeError());
    return false;
  }
  Module &Source = **Parsed;
  Source.setTargetTriple(M->getTargetTriple());
  Source.setDataLayout(M->getDataLayout());
  while (!Source.named_metadata_empty())
    Source.eraseNamedMetadata(&*Source.named_metadata_begin());
  for (Function &F : Source) {
    AttributeMask Settings;
    for (Attribute Any : F.getAttributes().getFnAttrs())
      if (Any.isStringAttribute())
        Settings.addAttribute(Any);
    F.removeFnAttrs(Settings);
    if (!F.isDeclaration())
      F.setName("jscop." + F.getName());
  }
  return !Linker::linkModules(*M, std::move(*Parsed));
}

void jscop_erase_function(FunctionAnalysisManager *Analyses, Function *F) {
  Analyses->clear(*F, F->getName());
  F->eraseFromParent();
}
}
