// Registers the pass, and gives it LLVM's analyses and diagnostics.

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/GlobalsModRef.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ProfileSummaryInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

using namespace llvm;

namespace {

constexpr const char *PassName = "polly-jscop";

// Returns whether it changed the function.
using RunFunction = bool (*)(Function *, FunctionAnalysisManager *);
RunFunction Run;

// In the order of the constants in Rust.
enum class Stage : unsigned { Start, Inlined, End };
// Returns whether it changed the module.
using VisitModule = bool (*)(Stage, Module *, FunctionAnalysisManager *, FunctionPassManager *);
VisitModule Visit;

struct StagePass : PassInfoMixin<StagePass> {
  Stage When;
  FunctionPassManager Simplifier;

  explicit StagePass(Stage When, FunctionPassManager Simplifier = FunctionPassManager())
      : When(When), Simplifier(std::move(Simplifier)) {}

  static StringRef name() { return "polly-jscop-module"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    auto &Inner = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    return Visit(When, &M, &Inner, &Simplifier) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

// GlobalsAA holds that no argument and no loaded pointer leads into a static whose address was never
// taken, and we pass such addresses to the functions that we make. It is an analysis of the module,
// which a pass on one function cannot invalidate, so it is computed again where it stands.
void refreshGlobalsAA(Function &F, FunctionAnalysisManager &Analyses) {
  Module &M = *F.getParent();
  auto *Globals = Analyses.getResult<ModuleAnalysisManagerFunctionProxy>(F).getCachedResult<GlobalsAA>(M);
  if (!Globals || F.hasFnAttribute("polly-jscop-outlined"))
    return;
  auto Library = [&Analyses](Function &Any) -> const TargetLibraryInfo & {
    return Analyses.getResult<TargetLibraryAnalysis>(Any);
  };
  CallGraph Calls(M);
  Globals->~GlobalsAAResult();
  new (Globals) GlobalsAAResult(GlobalsAAResult::analyzeModule(M, Library, Calls));
}

struct JscopPass : PassInfoMixin<JscopPass> {
  static StringRef name() { return PassName; }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (Analyses.getResult<LoopAnalysis>(F).empty() || !Run(&F, &Analyses))
      return PreservedAnalyses::all();
    Analyses.invalidate(F, PreservedAnalyses::none());
    refreshGlobalsAA(F, Analyses);
    // The original loops must get the passes that clang gives them and no others: after one more,
    // LLVM has been seen to speculate a math call that sets errno.
    if (!F.hasFnAttribute("polly-jscop-outlined"))
      return PreservedAnalyses::none();
    // The new code keeps registers in stack slots and repeats shared loads, and nothing later in
    // the pipeline would undo the second.
    FunctionPassManager Cleanup;
    Cleanup.addPass(SROAPass(SROAOptions::PreserveCFG));
    Cleanup.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
    Cleanup.run(F, Analyses);
    return PreservedAnalyses::none();
  }
};

void addPasses(FunctionPassManager &Passes) {
  Passes.addPass(LoopSimplifyPass());
  Passes.addPass(JscopPass());
}

void addPasses(ModulePassManager &Passes) {
  FunctionPassManager Own;
  addPasses(Own);
  Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Own)));
}

void addInlining(PassBuilder &Builder, ModulePassManager &Passes, OptimizationLevel Level) {
  auto Simplifier = Builder.buildFunctionSimplificationPipeline(Level, ThinOrFullLTOPhase::None);
  Simplifier.addPass(LoopSimplifyPass());
  Passes.addPass(StagePass(Stage::Inlined, std::move(Simplifier)));
}

void registerCallbacks(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(StagePass(Stage::Start)); });
  // Later than this, a callee may already be vectorized.
  Builder.registerOptimizerEarlyEPCallback(
      [&Builder](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase) {
        if (Level != OptimizationLevel::O0)
          addInlining(Builder, Passes, Level);
      });
  Builder.registerVectorizerStartEPCallback([](FunctionPassManager &Passes, OptimizationLevel Level) {
    if (Level != OptimizationLevel::O0)
      addPasses(Passes);
  });
  // The compile step of ThinLTO stops short of the vectorizer, and the linker has no plugin.
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Level != OptimizationLevel::O0 && Phase == ThinOrFullLTOPhase::ThinLTOPreLink)
          addPasses(Passes);
        Passes.addPass(StagePass(Stage::End));
      });
  Builder.registerPipelineParsingCallback(
      [&Builder](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == PassName) {
          addInlining(Builder, Passes, OptimizationLevel::O2);
          addPasses(Passes);
        }
        return Name == PassName;
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == PassName)
          addPasses(Passes);
        return Name == PassName;
      });
}

} // namespace

extern "C" {

static_assert(sizeof(PassPluginLibraryInfo) == 5 * sizeof(void *), "as PluginInfo in Rust");

void jscop_describe_plugin(PassPluginLibraryInfo *Info, const char *Version, RunFunction OnFunction,
                           VisitModule OnModule) {
  Run = OnFunction;
  Visit = OnModule;
  *Info = {LLVM_PLUGIN_API_VERSION, PassName, Version, registerCallbacks};
}

Loop *jscop_loop_of(FunctionAnalysisManager *Analyses, BasicBlock *Block) {
  return Analyses->getResult<LoopAnalysis>(*Block->getParent()).getLoopFor(Block);
}

Loop *jscop_loop_parent(Loop *L) { return L->getParentLoop(); }

BasicBlock *jscop_loop_header(Loop *L) { return L->getHeader(); }

BasicBlock *jscop_loop_latch(Loop *L) { return L->getLoopLatch(); }

bool jscop_has_vector_variants(FunctionAnalysisManager *Analyses, Function *F, const char *Name,
                               size_t Length) {
  return Analyses->getResult<TargetLibraryAnalysis>(*F).isFunctionVectorizable(StringRef(Name, Length));
}

bool jscop_is_cold(FunctionAnalysisManager *Analyses, BasicBlock *Block) {
  Function &F = *Block->getParent();
  if (!F.hasProfileData())
    return false;
  ProfileSummaryInfo Summary(*F.getParent());
  return Summary.hasProfileSummary() &&
         Summary.isColdBlock(Block, &Analyses->getResult<BlockFrequencyAnalysis>(F));
}

bool jscop_wants_remarks(LLVMContext *Context) {
  return OptimizationRemarkEmitter::allowExtraAnalysis(*Context, PassName);
}

void jscop_remark(Function *F, DILocation *At, bool Passed, const char *Text, size_t Length) {
  // No analysis is asked for, so that this is safe while the function is being changed.
  OptimizationRemarkEmitter Emitter(F, nullptr);
  StringRef Message(Text, Length);
  DebugLoc Place(At);
  BasicBlock *Entry = &F->getEntryBlock();
  if (Passed)
    Emitter.emit([&] { return OptimizationRemark(PassName, "Optimized", Place, Entry) << Message; });
  else
    Emitter.emit([&] { return OptimizationRemarkMissed(PassName, "LeftAlone", Place, Entry) << Message; });
}

void jscop_diagnose(Function *F, bool IsError, const char *Text, size_t Length) {
  StringRef Message(Text, Length);
  F->getContext().diagnose(DiagnosticInfoGeneric(Message, IsError ? DS_Error : DS_Warning));
}
}
