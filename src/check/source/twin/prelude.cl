/* What every unit of a twin starts with. prelude.c defines constants before it, and the options of
 * the build define those that it tests for. */
#if __OPENCL_C_VERSION__ >= 120
#define _CK_FUNCTION static
#else
#define _CK_FUNCTION
#endif
#define _CK_INLINE _CK_FUNCTION __attribute__((always_inline))

/* Where a compiler mishandles branches after barriers, ours stay in functions that are not inlined.
 * A bad pixel is then written to the first. */
#if _CK_HAS_BARRIERS && defined _CK_HIDES_BRANCHES
#define _CK_BRANCHING _CK_FUNCTION __attribute__((noinline))
#define _CK_IF(test)
#define _CK_IF_PIXEL(test) _ck_i *= (int)(test);
#else
#define _CK_BRANCHING _CK_FUNCTION
#define _CK_IF(test) if (test)
#define _CK_IF_PIXEL(test) if (test)
#endif

/* A local or private pointer has another value once it is generic. A global one keeps its own, and
 * converting it too can hang NVIDIA's compiler. */
#if __OPENCL_C_VERSION__ == 200 || defined __opencl_c_generic_address_space
/* PoCL 3.1 accepts version 2.0, and has no generic pointers even then. */
#define _CK_ADDRESS(pointer)                                                                       \
    (size_t)(__typeof__(__builtin_choose_expr(                                                     \
        __builtin_types_compatible_p(void *, __private void *), pointer,                           \
        (const volatile void *)0)))(pointer)
#define _CK_FIND_GENERIC(pointer) _ck_find(_ck, _CK_ADDRESS(pointer))
#define _CK_LOOKS_UP _CK_FINDS_GENERIC
/* Intel's vectoriser crashes on a choice between a generic pointer and a private array it knows. */
#define _CK_OPAQUE volatile
#else
#define _CK_ADDRESS(pointer) (size_t)(pointer)
#define _CK_FIND_GENERIC(pointer) _ck_any()
#define _CK_LOOKS_UP _CK_FINDS_GLOBAL
#define _CK_OPAQUE
#endif

/* Beside a private variable: the origin of its unset pieces, and those that have been set since. */
typedef struct {
    ulong set;
    uint origin, piece_bits, has_escaped;
} _ck_held;

/* `object` also has these bits: the alignment that is promised, whether only an address told it,
 * and how the shadow takes it. There is no padding, since rusticl 22.3 garbles copies of a struct with some. */
typedef struct {
    size_t base, size, object;
#if _CK_DEEP
    uint first_mark, granule_bits; /* as in the shadow, or 0 */
#endif
#if _CK_HOLDS
    _ck_held *held;
#endif
} _ck_bounds;

#define _CK_ALIGNMENT_SHIFT 23
#define _CK_WATCHED (1u << 22)
#define _CK_IS_LOCAL (1u << 21)
#define _CK_OBJECT_MASK (_CK_IS_LOCAL - 1)
#define _CK_FOUND (1u << 31)

typedef struct {
#if _CK_DEEP
    uint4 in_local, in_global; /* the work-item as an accessor */
    __global uchar *shadow;
    __local uint *ballots;
    uint watched, has_polled, ballot, returned_unset, has_lost_track;
#endif
    uint fault, object;
    long offset;
    ulong bytes;
    uint lucky_fault, lucky_object;
    _ck_bounds returned;
    __global uchar *log;
    __local uchar *local_room;
    uchar *private_room;
    _ck_bounds arguments[_CK_LOOKS_UP ? _CK_ARGUMENTS + 1 : 1];
} _ck_state;

#if _CK_CONSTANT_BYTES
_CK_FUNCTION __constant uchar _ck_constant_room[_CK_CONSTANT_BYTES]
    __attribute__((aligned(_CK_CONSTANT_ALIGNMENT))) = {0};
#endif
#define _CK_CONSTANT_ROOM _ck_constant_room
#define _CK_PRIVATE_ROOM _ck->private_room
#define _CK_LOCAL_ROOM _ck->local_room
#define _CK_ZERO_ROOM (_ck->log + _CK_LOG_BYTES)
#define _CK_ZERO_BYTES _CK_GLOBAL_BYTES
#define _CK_GLOBAL_ROOM (_CK_ZERO_ROOM + _CK_GLOBAL_BYTES)

#if _CK_LOCAL_BYTES
#define _CK_BEGIN_LOCAL                                                                            \
    __local uchar _ck_local[_CK_LOCAL_BYTES] __attribute__((aligned(_CK_LOCAL_ALIGNMENT)));        \
    _ck->local_room = _ck_local;
#else
#define _CK_BEGIN_LOCAL
#endif
#if _CK_PRIVATE_BYTES
#define _CK_BEGIN_PRIVATE                                                                          \
    uchar _ck_private[_CK_PRIVATE_BYTES] __attribute__((aligned(_CK_PRIVATE_ALIGNMENT)));          \
    uchar *_CK_OPAQUE _ck_room = _ck_private;                                                      \
    _ck->private_room = _ck_room;
#else
#define _CK_BEGIN_PRIVATE
#endif
#define _CK_BEGIN                                                                                  \
    const uint _ck_path = 0;                                                                       \
    _ck_state _ck_own, *_ck = &_ck_own;                                                            \
    _ck->fault = _ck->object = _ck->lucky_fault = _ck->lucky_object = 0;                           \
    _ck->offset = _ck->bytes = 0;                                                                  \
    _ck->log = _ck_log;                                                                            \
    _CK_BEGIN_LOCAL _CK_BEGIN_PRIVATE _CK_BEGIN_DEEP
#if _CK_DEEP
#define _CK_BEGIN_DEEP                                                                             \
    uint _ck_split = 0;                                                                            \
    _ck_begin_deep(_ck, _ck_shadow);                                                               \
    _CK_BEGIN_VOTES
#else
#define _CK_BEGIN_DEEP
#define _CK_LOCAL_BITS 0
#define _CK_ARGUMENT_BITS(object) 0
#define _CK_WITH_MARKS(bounds, marks) bounds
#endif

#ifdef _CK_NO_VECTORISER
#define _CK_HINT __attribute__((vec_type_hint(float4)))
#else
#define _CK_HINT
#endif
#ifdef _CK_LOCAL_MASK0
#define _CK_LOCAL_ID(id, dimension) ((id) & _CK_LOCAL_MASK##dimension)
#else
#define _CK_LOCAL_ID(id, dimension) id
#endif

#define _CK_NEW(name) _ck_bounds _ck_##name = _ck_any();
#define _CK_SITE(site) ((_ck_path * _CK_SITES + site + 1) * _CK_KINDS)
#define _CK_GUARD(note, bounds, address, bytes, alignment, fault, space)                           \
    ((note _ck_check(_ck, bounds, address, bytes, alignment, fault)) |                             \
             ((bytes) > _CK_##space##_BYTES)                                                       \
         ? _ck_a                                                                                   \
         : (__typeof__(_ck_a))_CK_##space##_ROOM)

_CK_INLINE _ck_bounds _ck_object(size_t base, size_t size, uint object, uint alignment)
{
    _ck_bounds bounds = {base, size,
                         object | (alignment < 128 ? alignment : 128) << _CK_ALIGNMENT_SHIFT};
    return bounds;
}

#define _ck_any() _ck_object(0, ~(size_t)0, _CK_ANY, 128)
#define _ck_null() _ck_object(0, 0, _CK_NULL, 128)

/* The limit does not depend on the address, so loops compute it once. */
_CK_INLINE bool _ck_inside(_ck_bounds bounds, size_t address, size_t bytes)
{
    return address - bounds.base < (bounds.size >= bytes ? bounds.size - bytes + 1 : 0);
}

#if _CK_LOOKS_UP
#define _CK_LIST(index, bounds) _ck_list(&_ck->arguments[index], bounds)

_CK_INLINE _ck_bounds _ck_list(_ck_bounds *entry, _ck_bounds bounds)
{
    *entry = bounds;
    entry->object |= _CK_FOUND;
    return bounds;
}

/* With no branch, of which some compilers can take only so many. */
_CK_INLINE _ck_bounds _ck_either(bool first, _ck_bounds a, _ck_bounds b)
{
    _ck_bounds chosen = {first ? a.base : b.base, first ? a.size : b.size,
                         first ? a.object : b.object};
    return chosen;
}

/* An allocation that the launch may not use is promised no alignment. */
_CK_BRANCHING _ck_bounds _ck_find(_ck_state *state, size_t address)
{
    __global const ulong *listed =
        (__global const ulong *)(state->log + _CK_LOG_BYTES + 2 * _CK_GLOBAL_BYTES) + 2;
    bool takes_end = !listed[-2];
    _ck_bounds found = _ck_either(address < 4096, _ck_null(), _ck_any());
#define _CK_ENDS_AT(index)                                                                         \
    found = _ck_either(takes_end & (address - state->arguments[index].base ==                      \
                                    state->arguments[index].size) & (address != 0),                \
                       state->arguments[index], found);
#define _CK_CONTAINS(index)                                                                        \
    found = _ck_either((address - state->arguments[index].base < state->arguments[index].size) &   \
                           (~state->arguments[index].size != 0),                                   \
                       state->arguments[index], found);
    _CK_EACH_ARGUMENT(_CK_ENDS_AT)
    _CK_EACH_ARGUMENT(_CK_CONTAINS)
#ifndef _CK_NO_SVM
    uint low = 0;
    for (uint high = listed[-1]; low < high;) {
        uint middle = (low + high) / 2;
        if (listed[2 * middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low--) {
        ulong base = listed[2 * low], marked = listed[2 * low + 1];
        ulong bytes = marked & ~(1ul << _CK_FORBIDDEN);
        _ck_bounds allocation = _ck_object(base, bytes, _CK_FOUND | (_CK_FIRST_LISTED + low),
                                           marked == bytes ? 128 : 0);
        bool is_better = address - base < bytes
                             ? !(found.object & _CK_FOUND) || address - found.base == found.size
                             : address - base == bytes && takes_end && !(found.object & _CK_FOUND);
        found = _ck_either(is_better, allocation, found);
    }
#endif
    return found;
}

/* A pointer just past one object may also be the start of the next. */
_CK_BRANCHING bool _ck_is_elsewhere(_ck_state *state, bool may_be, size_t address, size_t bytes)
{
    if (!may_be)
        return false;
    _ck_bounds other = _ck_find(state, address);
    return (other.object & _CK_FOUND) && _ck_inside(other, address, bytes);
}
#else
#define _CK_LIST(index, bounds) bounds
#endif

_CK_INLINE bool _ck_is_within(_ck_state *state, _ck_bounds bounds, size_t address, size_t bytes)
{
    bool inside = _ck_inside(bounds, address, bytes);
#if _CK_LOOKS_UP
    bool may_be_elsewhere = !inside & ((bounds.object & _CK_FOUND) != 0);
    _CK_IF(may_be_elsewhere) inside |= _ck_is_elsewhere(state, may_be_elsewhere, address, bytes);
#endif
    return inside;
}

/* Later faults of a work-item may only follow from its first. */
_CK_INLINE bool _ck_note(_ck_state *state, bool good, uint fault, uint object, long offset)
{
    bool keeps = good | (state->fault != 0);
    uint old_fault = state->fault, old_object = state->object;
    long old_offset = state->offset;
    state->fault = keeps ? old_fault : fault;
    state->object = keeps ? old_object : object;
    state->offset = keeps ? old_offset : offset;
    return good;
}

_CK_INLINE long _ck_offset(_ck_bounds bounds, size_t address)
{
    return (ptrdiff_t)(address - bounds.base);
}

/* Only a conversion can misalign a pointer, and _CK_RAISED has the alignments that some raise. */
_CK_INLINE bool _ck_check(_ck_state *state, _ck_bounds bounds, size_t address, size_t bytes,
                          uint alignment, uint fault)
{
    bool inside = _ck_is_within(state, bounds, address, bytes);
    bool at_risk = (_CK_RAISED & alignment) != 0;
    bool aligned = !at_risk | !((uint)address & (alignment - 1));
    uint promised = bounds.object >> _CK_ALIGNMENT_SHIFT & 255;
    /* Such an access works here, so it is made. */
    bool is_lucky = (at_risk & aligned & (alignment > promised)) | (_CK_LOOKS_UP && !promised);
    uint old_fault = state->lucky_fault, old_object = state->lucky_object;
    state->lucky_fault = is_lucky ? fault + _CK_LUCKY : old_fault;
    state->lucky_object = is_lucky ? bounds.object : old_object;
    return _ck_note(state, inside & aligned, fault + (inside & !aligned) * _CK_MISALIGNED,
                    bounds.object, _ck_offset(bounds, address));
}

_CK_INLINE bool _ck_check_copy(_ck_state *state, _ck_bounds bounds, size_t address, size_t element,
                               size_t count, size_t stride, uint fault)
{
    size_t bytes = ((count - 1) * stride + 1) * element;
    bool good = !count | ((count <= bounds.size) & _ck_is_within(state, bounds, address, bytes));
    ulong old_bytes = state->bytes;
    state->bytes = good | (state->fault != 0) ? old_bytes : bytes;
    return _ck_note(state, good, fault, bounds.object, _ck_offset(bounds, address));
}

_CK_INLINE long _ck_coordinate(int value, int position)
{
    int limit = (1 << (_CK_PIXEL_BITS - 1)) - 1;
    value = value > limit ? limit : value < -limit ? -limit : value;
    return (long)(value & (2 * limit + 1)) << (position * _CK_PIXEL_BITS);
}

/* The host gives the sizes, since PoCL aborts on some queries of some images. */
_CK_INLINE bool _ck_check_pixel(_ck_state *state, _ck_bounds image, bool applies, int4 pixel,
                                int dimensions, uint fault)
{
    uint height = image.size & ((1 << _CK_PIXEL_BITS) - 1), depth = image.size >> _CK_PIXEL_BITS;
    bool inside = ((uint)pixel.x < image.base) & ((uint)pixel.y < height) & ((uint)pixel.z < depth);
    applies &= (image.object & _CK_OBJECT_MASK) != _CK_ANY;
    long packed = _ck_coordinate(pixel.x, 0) | _ck_coordinate(pixel.y, 1) | _ck_coordinate(pixel.z, 2);
    return _ck_note(state, inside | !applies, fault, image.object, dimensions > 1 ? packed : pixel.x);
}

/* The words of a slot and of a record are those of log.h. */
_CK_BRANCHING void _ck_write_log(__global uint *slot, uint fault, uint object, long offset,
                                 ulong bytes, uint x, uint y, uint z, ulong linear)
{
    if (!fault)
        return;
    uint rank = linear < 0xffffffffu ? ~(uint)linear : 1;
    for (int i = 0; i < _CK_SLOTS; i++, slot += 8 * (1 + _CK_RECORDS)) {
        uint earlier = atomic_cmpxchg(slot, 0u, fault);
        if (earlier && earlier != fault)
            continue;
        atomic_inc(slot + 1);
        uint index = atomic_max(slot + 2, rank) < rank ? atomic_inc(slot + 3) : _CK_RECORDS;
        if (index < _CK_RECORDS) {
            __global uint *record = slot + 8 * (1 + index);
            record[0] = x;
            record[1] = y;
            record[2] = z;
            record[3] = object & _CK_OBJECT_MASK;
            ((__global long *)record)[2] = offset;
            ((__global ulong *)record)[3] = bytes;
        }
        return;
    }
}

#define _CK_INDEX(dimension) (ulong)(get_global_id(dimension) - get_global_offset(dimension))

_CK_INLINE void _ck_finish(_ck_state *state)
{
    uint bad = state->fault, lucky = state->lucky_fault;
    uint object = state->object, lucky_object = state->lucky_object;
    _CK_IF(bad | lucky)
    _ck_write_log((__global uint *)state->log, bad ? bad : lucky, bad ? object : lucky_object,
                  state->offset, state->bytes, get_global_id(0), get_global_id(1), get_global_id(2),
                  (_CK_INDEX(2) * get_global_size(1) + _CK_INDEX(1)) * get_global_size(0) +
                      _CK_INDEX(0));
}
