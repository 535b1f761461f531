/* The part of SaC's C interface that the adapters use. */
typedef struct SACarg SACarg;

#define ALL_TYPES(X) \
    X(Int) X(Double) X(Float) X(Bool) X(Long) X(Char) X(Ubyte) X(Byte) X(Short) X(Ushort) X(Uint) X(Ulong) X(Longlong) X(Ulonglong)
#define FROM_POINTER(Name) SACarg *SACARGconvertFrom##Name##PointerVect(void *elements, int rank, int *extents);
ALL_TYPES(FROM_POINTER)

SACarg *SACARGconvertFromIntScalar(int value);
SACarg *SACARGconvertFromLongScalar(long value);
SACarg *SACARGconvertFromDoubleScalar(double value);
SACarg *SACARGconvertFromVoidPointer(int type, void *object);
void *SACARGconvertToVoidPointer(int type, SACarg *array);
SACarg *SACARGnewReference(SACarg *array);
int SACARGgetBasetype(SACarg *array);
int SACARGgetDim(SACarg *array);
int SACARGgetShape(SACarg *array, int axis);
