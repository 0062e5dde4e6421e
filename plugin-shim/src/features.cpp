// What the processor can do that a function is compiled for.

#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

using namespace llvm;

extern "C" {

// Features that the processor's name or another feature implies count too.
bool jscop_has_feature(Function *F, const char *Name, size_t Length) {
  const Triple &Machine = F->getParent()->getTargetTriple();
  std::string Error;
  const Target *Backend = TargetRegistry::lookupTarget(Machine, Error);
  if (!Backend)
    return false;
  // The back ends take these for granted unless they are turned off.
  std::string Features = Machine.isX86_64() ? "+sse2," : Machine.isAArch64() ? "+neon," : "";
  Features += F->getFnAttribute("target-features").getValueAsString();
  StringRef Model = F->getFnAttribute("target-cpu").getValueAsString();
  // Nearly all functions of a file have the same.
  thread_local StringMap<std::unique_ptr<MCSubtargetInfo>> Processors;
  auto &Processor = Processors[(Machine.str() + " " + Model + " " + Features).str()];
  if (!Processor)
    Processor.reset(Backend->createMCSubtargetInfo(Machine, Model, Features));
  return Processor && any_of(Processor->getAllProcessorFeatures(), [&](const SubtargetFeatureKV &Known) {
           return Known.Key == StringRef(Name, Length) && Processor->hasFeature(Known.Value);
         });
}
}
