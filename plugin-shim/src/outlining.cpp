// Debug information for code that has moved to a function of its own.

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

extern "C" {

// Gives `New` a subprogram beside that of `Old`, and moves its instructions' locations into it.
void jscop_adopt_locations(Function *New, Function *Old) {
  DISubprogram *Before = Old->getSubprogram();
  if (!Before)
    return;
  DIBuilder Builder(*New->getParent(), /*AllowUnresolved=*/false, Before->getUnit());
  DISubprogram *Own = Builder.createFunction(
      Before->getFile(), New->getName(), New->getName(), Before->getFile(), Before->getLine(),
      Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), Before->getScopeLine(),
      DINode::FlagArtificial,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized | DISubprogram::SPFlagLocalToUnit);
  New->setSubprogram(Own);
  DenseMap<const MDNode *, MDNode *> Cache;
  auto Moved = [&](Metadata *Node) -> Metadata * {
    auto *Location = dyn_cast_or_null<DILocation>(Node);
    return Location ? DebugLoc::replaceInlinedAtSubprogram(Location, *Own, New->getContext(), Cache).get()
                    : Node;
  };
  for (Instruction &I : instructions(New)) {
    if (I.getDebugLoc())
      I.setDebugLoc(cast<DILocation>(Moved(I.getDebugLoc().get())));
    updateLoopMetadataDebugLocations(I, Moved);
  }
  Builder.finalizeSubprogram(Own);
}

// Makes sure that what is built next has a location if its function has debug information.
void jscop_locate_somewhere(IRBuilderBase *Builder) {
  DISubprogram *Own = Builder->GetInsertBlock()->getParent()->getSubprogram();
  if (Own && !Builder->getCurrentDebugLocation())
    Builder->SetCurrentDebugLocation(DILocation::get(Own->getContext(), 0, 0, Own));
}
}
