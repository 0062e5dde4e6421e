// Changes to IR that the C API cannot make.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

extern "C" {

// The model's operation on other operands, which may be vectors if it is widenable.
Value *jscop_build_like(IRBuilder<> *Builder, Instruction *Model, Type *Result, Value **Operands,
                        unsigned Count, bool KeepsFlags) {
  Instruction *Copy;
  auto *Intrinsic = dyn_cast<IntrinsicInst>(Model);
  if (Intrinsic && Result != Model->getType()) {
    Copy = Builder->CreateIntrinsic(Result, Intrinsic->getIntrinsicID(), ArrayRef(Operands, Count));
    Copy->copyIRFlags(Model);
  } else {
    Copy = Model->clone();
    Copy->mutateType(Result);
    for (unsigned Position = 0; Position < Count; ++Position)
      Copy->setOperand(Position, Operands[Position]);
    // In a lane that is masked off, the operands are arbitrary.
    Copy->dropUBImplyingAttrsAndMetadata();
    Builder->Insert(Copy);
  }
  if (Model->getDebugLoc())
    Copy->setDebugLoc(Model->getDebugLoc());
  if (!KeepsFlags)
    Copy->dropPoisonGeneratingAnnotations();
  return Copy;
}

Value *jscop_build_intrinsic(IRBuilder<> *Builder, const char *Name, size_t Length, Type *Result,
                             Value **Operands, unsigned Count) {
  Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(StringRef(Name, Length));
  return Builder->CreateIntrinsic(Result, Id, ArrayRef(Operands, Count));
}

// A vector of addresses makes a gather. Lanes that are masked off are zero.
Value *jscop_build_masked_load(IRBuilder<> *Builder, Type *Result, Value *Address, unsigned Alignment,
                               Value *Mask) {
  Constant *Zero = Constant::getNullValue(Result);
  if (Address->getType()->isVectorTy())
    return Builder->CreateMaskedGather(Result, Address, Align(Alignment), Mask, Zero);
  return Builder->CreateMaskedLoad(Result, Address, Align(Alignment), Mask, Zero);
}

// A vector of addresses makes a scatter.
Value *jscop_build_masked_store(IRBuilder<> *Builder, Value *Stored, Value *Address, unsigned Alignment,
                                Value *Mask) {
  if (Address->getType()->isVectorTy())
    return Builder->CreateMaskedScatter(Stored, Address, Align(Alignment), Mask);
  return Builder->CreateMaskedStore(Stored, Address, Align(Alignment), Mask);
}

// Fills `Scopes` with the alias scopes of a new domain.
void jscop_new_alias_scopes(LLVMContext *Context, Metadata **Scopes, unsigned Count) {
  MDBuilder Builder(*Context);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain();
  for (unsigned Position = 0; Position < Count; ++Position)
    Scopes[Position] = Builder.createAnonymousAliasScope(Domain);
}

MDNode *jscop_new_access_group(LLVMContext *Context) { return MDNode::getDistinct(*Context, {}); }

void jscop_join_access_group(Instruction *Access, MDNode *Group) {
  MDNode *Others = Access->getMetadata(LLVMContext::MD_access_group);
  Access->setMetadata(LLVMContext::MD_access_group, uniteAccessGroups(Others, Group));
}

// `Properties` are those of the loop that `Latch` closes.
void jscop_set_loop_properties(Instruction *Latch, Metadata **Properties, unsigned Count) {
  SmallVector<Metadata *> Operands{nullptr};
  Operands.append(Properties, Properties + Count);
  MDNode *Identity = MDNode::getDistinct(Latch->getContext(), Operands);
  Identity->replaceOperandWith(0, Identity);
  Latch->setMetadata(LLVMContext::MD_loop, Identity);
}

// Sends the edge into `First`; the phis of `To` then expect it from `Last`.
void jscop_reroute_edge(BasicBlock *From, BasicBlock *To, BasicBlock *First, BasicBlock *Last) {
  From->getTerminator()->replaceSuccessorWith(To, First);
  To->replacePhiUsesWith(From, Last);
}

// Makes each use of `Original` see `Other` when control came through `OtherBlock`.
void jscop_merge_definitions(Instruction *Original, BasicBlock *OtherBlock, Value *Other) {
  SSAUpdater Updater;
  Updater.Initialize(Original->getType(), Original->getName());
  Updater.AddAvailableValue(Original->getParent(), Original);
  Updater.AddAvailableValue(OtherBlock, Other);
  SmallVector<Use *> Uses(make_pointer_range(Original->uses()));
  for (Use *U : Uses) {
    auto *User = cast<Instruction>(U->getUser());
    if (isa<PHINode>(User) || User->getParent() != Original->getParent())
      Updater.RewriteUse(*U);
  }
  Updater.UpdateDebugValues(Original);
}

// Undoes `jscop_reroute_edge`.
void jscop_restore_edge(BasicBlock *From, BasicBlock *To, BasicBlock *First, BasicBlock *Last) {
  From->getTerminator()->replaceSuccessorWith(First, To);
  To->replacePhiUsesWith(Last, From);
}

// No other block may lead to these. They need not be finished.
void jscop_delete_blocks(BasicBlock **Blocks, unsigned Count) {
  for (BasicBlock *Block : ArrayRef(Blocks, Count)) {
    for (BasicBlock *Next : successors(Block))
      for (PHINode &Phi : Next->phis())
        Phi.removeIncomingValueIf([&](unsigned Edge) { return Phi.getIncomingBlock(Edge) == Block; },
                                  /*DeletePHIIfEmpty=*/false);
    for (Instruction &I : *Block)
      if (!I.use_empty())
        I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  }
  for (BasicBlock *Block : ArrayRef(Blocks, Count))
    Block->dropAllReferences();
  for (BasicBlock *Block : ArrayRef(Blocks, Count))
    Block->eraseFromParent();
}

// Moves all of `Block`, which has no terminator, to before `Place`.
void jscop_move_instructions(BasicBlock *Block, Instruction *Place) {
  Place->getParent()->splice(Place->getIterator(), Block);
}

// Makes the call only if the pointer that its first argument points to is not null, which is rare.
void jscop_call_unless_null(CallInst *Call) {
  IRBuilder<> Builder(Call);
  Value *IsSet = Builder.CreateIsNotNull(Builder.CreateLoad(Builder.getPtrTy(), Call->getArgOperand(0)));
  MDNode *Weights = MDBuilder(Call->getContext()).createUnlikelyBranchWeights();
  Call->moveBefore(SplitBlockAndInsertIfThen(IsSet, Call->getIterator(), false, Weights)->getIterator());
}

// The functions may call each other, and nothing else may call them.
void jscop_delete_functions(Function **Functions, unsigned Count) {
  for (Function *F : ArrayRef(Functions, Count))
    F->dropAllReferences();
  for (Function *F : ArrayRef(Functions, Count))
    F->eraseFromParent();
}

// Null if the function is valid, and else the verifier's complaint, for `LLVMDisposeMessage`.
char *jscop_verify(Function *F) {
  std::string Complaint;
  raw_string_ostream Stream(Complaint);
  return verifyFunction(*F, &Stream) ? strdup(Complaint.c_str()) : nullptr;
}
}
