/* Races, and bytes that have no value. shadow.h describes the buffer.
 *
 * A barrier starts a new epoch, and two accesses of one group race only within an epoch. A cell has
 * the last plain write, a hash of what it wrote, and two reads that nothing orders; in a kernel
 * with atomic functions, also two such writes. Of two, one is always another work-item's, so the
 * order in which they run does not matter. */
typedef struct {
    uint key, object, offset, fault, stamp, other_stamp, watched_group, agrees;
} _ck_race;

typedef struct {
    uint flags, granule_bits, start, marks, mark_count, cells, cell_count, group_stride;
    uint first_mark, lacked_marks, lacked_cells;
} _ck_shadowed;

typedef struct {
    uint most_items, most_groups, group_words;
    uint group_size[3], groups[3], watched_groups, is_blind, ran_out_of_epochs, has_released;
    _ck_race races[_CK_RACE_SLOTS];
    _ck_shadowed objects[1];
} _ck_head;

#define _CK_HEAD(shadow) ((__global _ck_head *)(shadow))
#define _CK_SHADOWED(shadow, object) ((__global _ck_shadowed *)_CK_HEAD(shadow)->objects + (object))
#define _CK_ID_SHIFT (_CK_MANNER_BITS + _CK_TOUCH_BITS)
#define _CK_ITEM_BITS (31 - _CK_ID_SHIFT - _CK_SUB_EPOCH_BITS - _CK_GLOBAL_EPOCH_BITS)
#define _CK_LAST_SUB_EPOCH ((1u << _CK_SUB_EPOCH_BITS) - 1)
#define _CK_BITS_FOR(count) (32 - clz((uint)(count) - 1))

/* In place of the manner, in the stamp of a work-item that looks for no races. */
#define _CK_UNWATCHED 1u
#define _CK_EXHAUSTED 2u

/* With a manner and a touch's number. */
#define _CK_ONLY_MARKS (1u << 29)
#define _CK_STORES(origin) ((origin) ? (2u | ((origin) & _CK_CARRIED)) << 30 : 0)

/* An accessor is its stamp, the stamp from which its group's copies are pending, a shape and the
 * number of its group. A shape has these. */
#define _CK_GROUP_SHIFT(shape) ((shape) & 63)
#define _CK_EPOCH_SHIFT(shape) ((shape) >> 6 & 63)
#define _CK_SUB_GROUP_SIZE(shape) ((shape) >> 16)
#define _CK_AFTER_GROUP (1u << 12)
#define _CK_AFTER_DEVICE (1u << 13)

_CK_INLINE uint _ck_id_of(uint stamp, uint shape)
{
    return (stamp & ((1u << _CK_GROUP_SHIFT(shape)) - 1)) >> _CK_ID_SHIFT;
}

_CK_INLINE bool _ck_same_group(uint a, uint b, uint shape)
{
    return !(((a ^ b) & ((1u << _CK_EPOCH_SHIFT(shape)) - 1)) >> _CK_GROUP_SHIFT(shape));
}

_CK_INLINE bool _ck_is_copy(uint stamp)
{
    return (stamp & _CK_BY_NARROW_ATOMIC) == _CK_BY_COPY;
}

/* Whether nothing orders the access of `other` before that of `me`. */
_CK_INLINE bool _ck_is_unordered(uint other, uint4 me)
{
    uint shape = me.z, shift = _CK_EPOCH_SHIFT(shape);
    uint id = _ck_id_of(me.x, shape), other_id = _ck_id_of(other, shape);
    bool in_group = !((other ^ me.x) >> shift >> _CK_SUB_EPOCH_BITS) &
                    ((id != other_id) | _ck_is_copy(me.x)) & !(shape & _CK_AFTER_GROUP);
#if _CK_SUB_EPOCH_BITS
    uint size = _CK_SUB_GROUP_SIZE(shape), sub_epoch = me.x >> shift & _CK_LAST_SUB_EPOCH;
    in_group &= (id / size != other_id / size) |
                (!((other ^ me.x) >> shift) & (sub_epoch != _CK_LAST_SUB_EPOCH));
#endif
#if _CK_HAS_COPIES
    in_group = _ck_is_copy(other) ? other >> shift >= me.y >> shift : in_group;
#endif
    return (other != 0) &
           (_ck_same_group(other, me.x, shape) ? in_group : !(shape & _CK_AFTER_DEVICE));
}

_CK_INLINE bool _ck_conflicts(uint other, uint4 me)
{
    uint either = other | me.x;
    if (!other || !(either & _CK_BY_WRITING))
        return false;
    bool is_atomic = ((other & me.x & _CK_BY_ATOMIC) != 0) &
                     (!(either & _CK_BY_COPY) | _ck_same_group(other, me.x, me.z));
    return !is_atomic && _ck_is_unordered(other, me);
}

_CK_INLINE uint _ck_first_conflict(uint4 cell, uint4 me)
{
    return _ck_conflicts(cell.x, me)   ? cell.x
           : _ck_conflicts(cell.z, me) ? cell.z
           : _ck_conflicts(cell.w, me) ? cell.w
                                       : 0;
}

/* One of each pair of touches, and of each distance that decides whether lockstep would hide it. */
_CK_FUNCTION __attribute__((noinline)) void _ck_log_race(__global uchar *shadow, uint2 spot,
                                                         uint fault, uint4 me, uint other,
                                                         uint agrees)
{
    uint low = (1u << _CK_ID_SHIFT) - 1, a = me.x & low, b = other & low;
    uint apart = _ck_id_of(me.x ^ other, me.z);
    uint distance = _ck_same_group(me.x, other, me.z) ? (apart >= 32) + (apart >= 64) : 3;
    uint key = ((min(a, b) << 16 | max(a, b)) * 2654435761u + spot.x * 8 + distance * 2 + agrees) *
                   2246822519u | 1u << 31;
    for (uint i = 0; i < 8; i++) {
        __global _ck_race *race = &_CK_HEAD(shadow)->races[((key >> 16) + i) % _CK_RACE_SLOTS];
        uint earlier = *(volatile __global uint *)&race->key;
        if (!earlier)
            earlier = atomic_cmpxchg(&race->key, 0u, key);
        if (earlier && earlier != key)
            continue;
        if (earlier)
            return;
        race->object = spot.x & _CK_OBJECT_MASK;
        race->offset = spot.y;
        race->fault = fault;
        race->stamp = me.x;
        race->other_stamp = other;
        race->watched_group = me.w;
        race->agrees = agrees;
        return;
    }
}

#if _CK_CELL_WORDS > 4
#define _CK_ATOMIC_WRITES(qualifier, cell) ((qualifier __global uint4 *)(cell))[1]
#else
#define _CK_ATOMIC_WRITES(qualifier, cell) (uint4)0
#endif

#if defined cl_khr_int64_base_atomics && !defined _CK_NO_LONG_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define _CK_HAS_LONG_ATOMICS
#endif

/* These return an access that conflicts, or 0. Each looks again after it has left its stamp, so of
 * two at the same moment one sees the other. */
_CK_INLINE uint _ck_stamp_write(volatile __global uint *cell, uint4 me, uint hash, uint *agrees)
{
#ifdef _CK_HAS_LONG_ATOMICS
    uint2 before = as_uint2(atom_xchg((volatile __global ulong *)cell, as_ulong((uint2)(me.x, hash))));
    uint4 after = *(volatile __global uint4 *)cell;
    uint writer = _ck_conflicts(before.x, me) ? before.x : 0;
    bool is_same = before.y == hash;
#else
    uint2 before = *(__global uint2 *)cell;
    cell[1] = hash;
    uint replaced = atomic_xchg(cell, me.x);
    uint4 after = *(volatile __global uint4 *)cell;
    uint writer =
        _ck_first_conflict((uint4)(before.x, 0, replaced, _ck_is_copy(me.x) ? 0 : after.x), me);
    bool is_same = (after.y == hash) & (!_ck_conflicts(before.x, me) | (before.y == hash));
#endif
    uint reader = _ck_first_conflict((uint4)(0, after.yzw), me);
    reader = reader ? reader : _ck_first_conflict(_CK_ATOMIC_WRITES(volatile, cell), me);
    *agrees = is_same & !reader;
    return writer && !(is_same && reader) ? writer : reader;
}

/* Whether one of two stamps is this work-item's, from this epoch and in this manner. */
_CK_INLINE bool _ck_is_there(uint2 seen, uint stamp)
{
    uint rest = ~(((1u << _CK_TOUCH_BITS) - 1) << _CK_MANNER_BITS);
    return ((seen.x != 0) & !((seen.x ^ stamp) & rest)) | ((seen.y != 0) & !((seen.y ^ stamp) & rest));
}

_CK_INLINE uint _ck_stamp_shared(volatile __global uint *cell, uint4 me)
{
    bool is_atomic_write = (me.x & (_CK_BY_ATOMIC | _CK_BY_WRITING)) == (_CK_BY_ATOMIC | _CK_BY_WRITING);
    volatile __global uint *pair = cell + 2 + 4 * is_atomic_write;
    uint4 plain = *(__global uint4 *)cell, atomic = _CK_ATOMIC_WRITES(, cell);
    uint other = _ck_first_conflict(plain, me);
    other = other ? other : _ck_first_conflict(atomic, me);
    uint2 seen = is_atomic_write ? atomic.zw : plain.zw;
    bool takes_first = !_ck_is_unordered(seen.x, me);
    bool takes_second = !_ck_is_unordered(seen.y, me) | (_ck_same_group(seen.x, seen.y, me.z) &
                                                         !_ck_same_group(seen.x, me.x, me.z));
    if (other || _ck_is_there(seen, me.x) || !(takes_first | takes_second))
        return other;
    if (!takes_first || atomic_cmpxchg(pair, seen.x, me.x) != seen.x)
        atomic_xchg(pair + 1, me.x);
    if (_ck_is_copy(me.x))
        return 0;
    other = _ck_first_conflict(*(volatile __global uint4 *)cell, me);
    return other ? other : _ck_first_conflict(_CK_ATOMIC_WRITES(volatile, cell), me);
}

/* A spot is an object and an offset. Returns 0 unless none of the bytes had a value, and then
 * _CK_CARRIED as well if they may be passed on so. */
_CK_FUNCTION __attribute__((noinline)) uint _ck_visit(__global uchar *shadow, uint2 spot,
                                                      uint bytes, uint how, uint fault, uint hash,
                                                      uint4 me)
{
    if (!(spot.x & _CK_WATCHED))
        return 0;
    if ((spot.x & _CK_OBJECT_MASK) == _CK_ANY) {
        _CK_HEAD(shadow)->is_blind = 1;
        return 0;
    }
    __global _ck_shadowed *object = _CK_SHADOWED(shadow, spot.x & _CK_OBJECT_MASK);
    uint bits = object->granule_bits, flags = object->flags, start = object->start;
    uint mark_count = object->mark_count, cell_count = object->cell_count;
    ulong begin = (ulong)spot.y + start, end = (begin + bytes + (1u << bits) - 1) >> bits;
    bool is_whole = !(((uint)begin | bytes) & ((1u << bits) - 1));
    bool looks = is_whole & !(how & _CK_ONLY_MARKS) & !(me.x & _CK_UNWATCHED) & (cell_count != 0);
    if (looks && (me.x & _CK_EXHAUSTED)) {
        _CK_HEAD(shadow)->ran_out_of_epochs = 1;
        looks = false;
    }
    if (end > mark_count || !is_whole)
        object->lacked_marks = 1;
    if (looks && end > cell_count)
        object->lacked_cells = 1;
    __global uchar *own = shadow + (size_t)me.w * object->group_stride;
    __global uchar *marks = own + object->marks;
    __global uint *cells = (__global uint *)(own + object->cells);
    bool writes = how & _CK_BY_WRITING, is_local = spot.x & _CK_IS_LOCAL;
    uint unset = end <= mark_count && !(me.z & _CK_AFTER_GROUP) ? 2 | !is_local : 0;
    me.x |= how & (_CK_ONLY_MARKS - 1);
    end = min(end, (ulong)mark_count);
    for (uint at = min(begin >> bits, end); at < end; at++) {
        uchar contents = marks[2 * at];
        if (contents >= _CK_SPOILT)
            unset = unset ? 2 | (contents == _CK_CARRIED_HERE) : 0;
        else if (contents != _CK_UNTOUCHED || !(flags & _CK_STARTS_UNSET))
            unset = 0;
        uchar left = how >> 31 && is_whole ? _CK_SPOILT + (how >> 30 & _CK_CARRIED) : _CK_WRITTEN;
        if (writes && contents != left)
            marks[2 * at] = left;
        if (!writes && !is_local)
            marks[2 * at + 1] = 1;
        if (!looks || at >= cell_count)
            continue;
        uint agrees = 0;
        uint other = writes && !(how & _CK_BY_ATOMIC)
                         ? _ck_stamp_write(cells + _CK_CELL_WORDS * (size_t)at, me, hash, &agrees)
                         : _ck_stamp_shared(cells + _CK_CELL_WORDS * (size_t)at, me);
        if (other)
            _ck_log_race(shadow, (uint2)(spot.x, (at << bits) - start), fault, me, other, agrees);
    }
    return unset;
}

/* Most accesses find bytes that have a value, and whose cell has their own stamp or two others of
 * this group and epoch. Whatever conflicts with them conflicts with one of those. */
_CK_FUNCTION __attribute__((noinline)) uint _ck_glance(__global uchar *shadow, uint2 spot,
                                                       uint bytes, uint how, uint fault, uint4 me)
{
    if (!(spot.x & _CK_WATCHED))
        return 0;
    __global _ck_shadowed *object = _CK_SHADOWED(shadow, spot.x & _CK_OBJECT_MASK);
    uint bits = object->granule_bits, begin = spot.y + object->start;
    uint at = begin >> bits, end = at + (bytes >> bits);
    __global uchar *own = shadow + (size_t)me.w * object->group_stride;
    __global uchar *marks = own + object->marks;
    bool writes = how & _CK_BY_WRITING;
    bool looks = !(how & _CK_ONLY_MARKS) & !(me.x & _CK_UNWATCHED) & (object->cell_count != 0);
    uint least = writes ? _CK_WRITTEN : (object->flags & _CK_STARTS_UNSET) != 0;
    if (begin < spot.y || end > (looks ? object->cell_count : object->mark_count) || how >> 31 ||
        ((begin | bytes) & ((1u << bits) - 1)))
        return _ck_visit(shadow, spot, bytes, how, fault, 0, me);
    do {
        __global uint *pair = (__global uint *)(own + object->cells) + _CK_CELL_WORDS * (size_t)at +
                              2 + 4 * writes;
        uint2 seen = looks ? (uint2)(pair[0], pair[1]) : (uint2)0;
        bool is_full = seen.y && !(((seen.x ^ me.x) | (seen.y ^ me.x)) >> _CK_GROUP_SHIFT(me.z));
        if (marks[2 * at] < least || marks[2 * at] > _CK_WRITTEN ||
            (looks && !is_full && !_ck_is_there(seen, me.x | (how & (_CK_ONLY_MARKS - 1)))))
            return _ck_visit(shadow, spot, bytes, how, fault, 0, me);
        if (!writes && !(spot.x & _CK_IS_LOCAL) && !marks[2 * at + 1])
            marks[2 * at + 1] = 1;
    } while (++at < end);
    return 0;
}

_CK_INLINE uint2 _ck_spot(_ck_bounds bounds, size_t address, size_t bytes)
{
    bool is_known =
        _ck_inside(bounds, address, bytes) & ((bounds.object & _CK_OBJECT_MASK) != _CK_ANY);
    size_t offset = address - bounds.base;
    return (uint2)(is_known ? (uint)bounds.object : _CK_WATCHED | _CK_ANY,
                   offset < 0xffff0000u ? (uint)offset : 0xffff0000u);
}

_CK_INLINE uint4 _ck_accessor(_ck_state *state, uint2 spot)
{
    bool is_local = spot.x & _CK_IS_LOCAL;
    uint4 in_local = state->in_local, in_global = state->in_global;
    return is_local ? in_local : in_global;
}

/* A hash of 0 is one that is not known. */
_CK_INLINE uint _ck_touch(_ck_state *state, uint2 spot, uint skipped, uint bytes, uint how,
                          uint fault, uint hash)
{
    uint4 me = _ck_accessor(state, spot);
    uint unset = 0;
    spot.y += skipped;
    _CK_IF(spot.x & _CK_WATCHED)
    unset = (how & (_CK_BY_WRITING | _CK_BY_ATOMIC)) == _CK_BY_WRITING
                ? _ck_visit(state->shadow, spot, bytes, how, fault, hash ? hash : me.x, me)
                : _ck_glance(state->shadow, spot, bytes, how, fault, me);
    return unset;
}

#if __OPENCL_C_VERSION__ == 200 || defined __opencl_c_generic_address_space
#define _ck_touch_generic _ck_touch
#define _CK_OPENERS_OF_WRITES (_CK_LOCAL_WRITES | _CK_GENERIC_WRITES)
#else
#define _ck_touch_generic(state, spot, skipped, bytes, how, fault, hash) 0u
#define _CK_OPENERS_OF_WRITES _CK_LOCAL_WRITES
#endif

/* For a read of local memory; see openers.c. */
#define _CK_UNLESS_WRITTEN(openers) ((openers) & _CK_OPENERS_OF_WRITES ? 0 : _CK_ONLY_MARKS)

_CK_INLINE uint2 _ck_marks_of(_ck_state *state, uint number)
{
    __global _ck_shadowed *object = _CK_SHADOWED(state->shadow, number);
    uint first = object->first_mark, skipped = state->in_local.w * object->group_stride;
    return (uint2)(first && state->watched ? first + skipped : 0, object->granule_bits);
}

#define _CK_WITH_MARKS _ck_with_marks

_CK_INLINE _ck_bounds _ck_with_marks(_ck_bounds bounds, uint2 marks)
{
    bounds.first_mark = marks.x;
    bounds.granule_bits = marks.y;
    return bounds;
}

/* Short cuts for the commonest reads, which save the call. */
#if _CK_HAS_BARRIERS && defined _CK_HIDES_BRANCHES
#define _CK_HAS_SHORT_CUT(bounds, spot) false
#else
#define _CK_HAS_SHORT_CUT(bounds, spot) ((bounds.first_mark != 0) & (spot.x == (uint)bounds.object))
#endif
#define _CK_MARK(state, bounds, offset)                                                            \
    (state->shadow + (bounds.first_mark + 2 * ((offset) >> bounds.granule_bits)))

_CK_INLINE uint _ck_touch_local(_ck_state *state, _ck_bounds bounds, uint2 spot, uint skipped,
                                uint bytes, uint how, uint fault, uint hash)
{
    if ((how & _CK_ONLY_MARKS) && _CK_HAS_SHORT_CUT(bounds, spot) &&
        *_CK_MARK(state, bounds, spot.y + skipped) == _CK_WRITTEN)
        return 0;
    return _ck_touch(state, spot, skipped, bytes, how, fault, hash);
}

_CK_INLINE uint _ck_touch_input(_ck_state *state, _ck_bounds bounds, uint2 spot, uint skipped,
                                uint bytes, uint how, uint fault, uint hash)
{
    uint offset = spot.y + skipped;
    if (!(_CK_HAS_SHORT_CUT(bounds, spot) & (bytes == 1u << bounds.granule_bits) &
          !(offset & (bytes - 1))))
        return _ck_touch(state, spot, skipped, bytes, how, fault, hash);
    __global uchar *is_read = _CK_MARK(state, bounds, offset) + 1;
    if (!*is_read)
        *is_read = 1;
    return 0;
}

_CK_INLINE uint _ck_hash(ulong low, ulong high)
{
    uint hash = (uint)low + ((uint)(low >> 32) + ((uint)high + (uint)(high >> 32) * 374761393u) *
                                                     2246822519u) * 2654435761u;
    return hash ^ 0x5bd1e995u;
}

#if _CK_HAS_COPIES
/* Each work-item takes a share of the elements. The pairs have the source first. */
_CK_FUNCTION __attribute__((noinline)) void _ck_visit_copy(__global uchar *shadow, uint4 spots,
                                                           uint2 strides, uint2 hows, uint2 faults,
                                                           uint8 accessors, uint4 share)
{
    if (!((spots.x | spots.z) & _CK_WATCHED))
        return;
    for (uint at = share.x; at < share.z; at += share.y) {
        uint2 skipped = strides * (at * share.w);
        uint unset = _ck_visit(shadow, (uint2)(spots.x, add_sat(spots.y, skipped.x)), share.w,
                               hows.x, faults.x, 0, accessors.lo);
        _ck_visit(shadow, (uint2)(spots.z, add_sat(spots.w, skipped.y)), share.w,
                  hows.y | _CK_STORES(unset), faults.y, accessors.s4, accessors.hi);
    }
}

_CK_INLINE void _ck_touch_copy(_ck_state *state, uint2 from, uint2 to, uint2 strides, uint2 hows,
                               uint2 faults, uint count, uint bytes)
{
    uint width = get_local_size(0), height = get_local_size(1);
    uint id = (get_local_id(2) * height + get_local_id(1)) * width + get_local_id(0);
    _ck_visit_copy(state->shadow, (uint4)(from, to), strides, hows, faults,
                   (uint8)(_ck_accessor(state, from), _ck_accessor(state, to)),
                   (uint4)(id, width * height * (uint)get_local_size(2), count, bytes));
}
#endif

#if __OPENCL_C_VERSION__ >= 200
#define _CK_GROUP_SIZE(dimension) (uint) get_enqueued_local_size(dimension)
#else
#define _CK_GROUP_SIZE(dimension) (uint) get_local_size(dimension)
#endif

_CK_BRANCHING void _ck_announce(__global _ck_head *head, bool is_first, uint4 size, uint4 groups)
{
    if (!is_first)
        return;
    head->group_size[0] = size.x;
    head->group_size[1] = size.y;
    head->group_size[2] = size.z;
    head->groups[0] = groups.x;
    head->groups[1] = groups.y;
    head->groups[2] = groups.z;
    head->watched_groups = groups.w;
}

_CK_INLINE void _ck_begin_deep(_ck_state *state, __global uchar *shadow)
{
    __global _ck_head *head = _CK_HEAD(shadow);
    uint4 size = (uint4)(_CK_GROUP_SIZE(0), _CK_GROUP_SIZE(1), _CK_GROUP_SIZE(2), 0);
    uint id = (get_local_id(2) * size.y + get_local_id(1)) * size.x + get_local_id(0);
    ulong groups = (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
    ulong group = ((ulong)get_group_id(2) * get_num_groups(1) + get_group_id(1)) *
                      get_num_groups(0) + get_group_id(0);
    uint id_bits = _CK_BITS_FOR(size.x * size.y * size.z);
    uint count = min(head->most_groups, max(head->most_items >> id_bits, 2u));
    count = min((ulong)min(count, (1u << _CK_ITEM_BITS) >> id_bits), groups);
    uint first_count = (count + 1) / 2;
    bool is_watched = (group < first_count) | (groups - group <= count - first_count);
    uint number = !is_watched ? 0 : group < first_count ? group : group - (groups - count);
    uint group_shift = _CK_ID_SHIFT + id_bits, shape = group_shift;
    uint stamp = id << _CK_ID_SHIFT | (is_watched ? 0 : _CK_UNWATCHED);
#if _CK_SUB_EPOCH_BITS
    /* Stamps tell sub-groups apart only if they are cut from consecutive work-items. */
    shape |= get_max_sub_group_size() << 16;
    stamp |= get_sub_group_id() == id / get_max_sub_group_size() ? 0 : _CK_EXHAUSTED;
#endif
    state->shadow = shadow;
    state->watched = is_watched;
    state->in_local = (uint4)(stamp, 0, shape | group_shift << 6, number);
    state->in_global = (uint4)(stamp | number << group_shift, 0,
                               shape | (group_shift + _CK_BITS_FOR(max(count, 1u))) << 6, number);
    state->returned_unset = state->has_polled = state->has_lost_track = 0;
    _CK_IF(!id & !group)
    _ck_announce(head, !id & !group, size,
                 (uint4)(get_num_groups(0), get_num_groups(1), get_num_groups(2), count));
}

/* What the number of an object carries besides. */
#define _CK_LOCAL_BITS (_CK_IS_LOCAL | (_ck->watched ? _CK_WATCHED : 0))
#define _CK_ARGUMENT_BITS(object)                                                                  \
    (_CK_SHADOWED(_ck->shadow, object)->flags &                                                    \
             (_CK_IN_EVERY_GROUP | (_ck->watched ? _CK_IN_WATCHED_GROUPS : 0))                     \
         ? _CK_WATCHED                                                                             \
         : 0)
