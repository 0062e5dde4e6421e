// Facts about values that the C API does not give.

#include <llvm/Analysis/SimplifyQuery.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

extern "C" {

// Only some instructions have these flags, and the C API aborts on the others.
unsigned jscop_flags(Value *V) {
  if (auto *Address = dyn_cast<GEPOperator>(V))
    return Address->hasNoUnsignedSignedWrap();
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return 0;
  bool Wraps = isa<OverflowingBinaryOperator, TruncInst>(I);
  auto *Disjoint = dyn_cast<PossiblyDisjointInst>(I);
  auto *Compare = dyn_cast<ICmpInst>(I);
  FastMathFlags Math = isa<FPMathOperator>(I) ? I->getFastMathFlags() : FastMathFlags();
  bool Flags[] = {Wraps && I->hasNoSignedWrap(),
                  Wraps && I->hasNoUnsignedWrap(),
                  isa<PossiblyNonNegInst>(I) && I->hasNonNeg(),
                  Disjoint && Disjoint->isDisjoint(),
                  Math.allowReassoc() && Math.noSignedZeros(),
                  Compare && Compare->hasSameSign(),
                  Math.allowContract(),
                  Math.allowReassoc() || Math.allowReciprocal() || Math.approxFunc(),
                  Math.noSignedZeros()};
  unsigned Bits = 0;
  for (auto [Position, IsSet] : enumerate(Flags))
    Bits |= unsigned(IsSet) << Position;
  return Bits;
}

void jscop_signed_range(Instruction *I, int64_t *Bounds) {
  ConstantRange Range = computeConstantRangeIncludingKnownBits(I, true, SimplifyQuery(I->getDataLayout()));
  if (Range.isEmptySet())
    Range = ConstantRange::getFull(Range.getBitWidth());
  Bounds[0] = Range.getSignedMin().getSExtValue();
  Bounds[1] = Range.getSignedMax().getSExtValue();
}

// 0: none; 1: it may only set errno; 2: any other.
unsigned jscop_call_effects(CallBase *Call) {
  if (!Call->willReturn() || Call->mayThrow() || Call->isConvergent() || Call->isInlineAsm() ||
      Call->isStrictFP() || Call->cannotDuplicate() || Call->hasOperandBundles())
    return 2;
  MemoryEffects Effects = Call->getMemoryEffects();
  if (Effects.doesNotAccessMemory())
    return 0;
  bool OnlyErrno = Effects.getWithoutLoc(IRMemLocation::ErrnoMem).doesNotAccessMemory();
  return OnlyErrno && Effects.onlyWritesMemory() && !Call->isNoBuiltin() ? 1 : 2;
}

bool jscop_is_speculatable(Instruction *I) { return isSafeToSpeculativelyExecute(I); }

bool jscop_is_same_operation(Instruction *A, Instruction *B) {
  return A->isSameOperationAs(B, Instruction::CompareIgnoringAlignment) && A->hasSameSubclassOptionalData(B) &&
         (!isa<CallBase>(A) || cast<CallBase>(A)->getCalledOperand() == cast<CallBase>(B)->getCalledOperand());
}

// Whether the same operation exists on vectors.
bool jscop_is_widenable(Instruction *I) {
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(I))
    return isTriviallyVectorizable(Intrinsic->getIntrinsicID());
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst, GetElementPtrInst>(I);
}

bool jscop_operand_stays_scalar(Instruction *I, unsigned Position) {
  if (isa<GetElementPtrInst>(I))
    return isa<Constant>(I->getOperand(Position));
  auto *Intrinsic = dyn_cast<IntrinsicInst>(I);
  return Intrinsic &&
         isVectorIntrinsicWithScalarOpAtArg(Intrinsic->getIntrinsicID(), Position, nullptr);
}

const char *jscop_opcode_name(Instruction *I) { return I->getOpcodeName(); }

// Null unless the metadata is a tuple that has this operand.
Metadata *jscop_metadata_operand(Metadata *Node, unsigned Position) {
  auto *Tuple = dyn_cast<MDTuple>(Node);
  return Tuple && Position < Tuple->getNumOperands() ? Tuple->getOperand(Position).get() : nullptr;
}

// The string that a tuple starts with.
const char *jscop_metadata_name(Metadata *Node, size_t *Length) {
  auto *First = dyn_cast_or_null<MDString>(jscop_metadata_operand(Node, 0));
  StringRef Name = First ? First->getString() : StringRef();
  *Length = Name.size();
  return Name.data();
}

// 1 if it is no integer.
uint64_t jscop_metadata_number(Metadata *Value) {
  auto *Number = mdconst::dyn_extract<ConstantInt>(Value);
  return Number ? Number->getLimitedValue() : 1;
}

// The source variable that debug information binds to the value, the most deeply inlined first.
const char *jscop_variable_name(Value *V, size_t *Length) {
  StringRef Name;
  if (auto *Global = dyn_cast<GlobalVariable>(V)) {
    SmallVector<DIGlobalVariableExpression *> Variables;
    Global->getDebugInfo(Variables);
    if (!Variables.empty())
      Name = Variables.front()->getVariable()->getName();
  } else if (isa<Instruction, Argument>(V)) {
    SmallVector<DbgVariableRecord *> Records;
    findDbgUsers(V, Records);
    unsigned Deepest = 0;
    for (DbgVariableRecord *Record : Records) {
      unsigned Depth = 0;
      for (DILocation *At = Record->getDebugLoc(); At; At = At->getInlinedAt())
        ++Depth;
      if (Depth > Deepest && !Record->getExpression()->isComplex()) {
        Deepest = Depth;
        Name = Record->getVariable()->getName();
      }
    }
  }
  *Length = Name.size();
  return Name.data();
}
}
