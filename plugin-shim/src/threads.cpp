// Whether an operation may run on another thread than the program's own.

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

bool isAlike(const Instruction &I, const TargetLibraryInfo &Library, SmallPtrSetImpl<Function *> &Seen) {
  auto IsOfThread = [](const Value *Operand) {
    auto *Fixed = dyn_cast<Constant>(Operand);
    return Fixed && Fixed->isThreadDependent();
  };
  if (any_of(I.operand_values(), IsOfThread))
    return false;
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return true;
  Function *Callee = Call->getCalledFunction();
  if (!Callee)
    return false;
  if (Callee->isDeclaration()) {
    // What takes no argument and is still worth a call tells of the machine's state.
    LibFunc Known;
    return Call->arg_size() > 0 && (Callee->isIntrinsic() || Library.getLibFunc(*Callee, Known));
  }
  auto IsAlike = [&](const Instruction &Inner) { return isAlike(Inner, Library, Seen); };
  return !Callee->isInterposable() && (!Seen.insert(Callee).second || all_of(instructions(Callee), IsAlike));
}

} // namespace

extern "C" {

// To touch no memory is not enough: `pthread_self` does not.
bool jscop_is_alike_on_any_thread(FunctionAnalysisManager *Analyses, Instruction *I) {
  SmallPtrSet<Function *, 8> Seen;
  return isAlike(*I, Analyses->getResult<TargetLibraryAnalysis>(*I->getFunction()), Seen);
}
}
