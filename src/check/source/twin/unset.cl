/* Values that nothing has set. Beside such a value goes its origin, as log.h describes it, and a
 * good value has 0. Only a use is reported, since a value may be loaded and then thrown away. */
#define _CK_ORIGIN(object, site) ((uint)(object) << _CK_ORIGIN_OBJECT_SHIFT | ((site) + 1u) << 1)

/* For what _ck_touch returns. */
_CK_INLINE uint _ck_loaded(uint unset, uint2 spot, uint site)
{
    return unset ? _CK_ORIGIN(spot.x & _CK_OBJECT_MASK, site) | (unset & _CK_CARRIED) : 0;
}

/* A variable starts with no site, and gets that of the first read. */
#define _CK_FRESH(object) ((uint)(object) << _CK_ORIGIN_OBJECT_SHIFT)

_CK_INLINE uint _ck_read(uint origin, uint site)
{
    bool is_fresh = (origin != 0) & !(origin << (32 - _CK_ORIGIN_OBJECT_SHIFT));
    return is_fresh ? origin | _CK_ORIGIN(0, site) : origin;
}

_CK_INLINE uint _ck_either_unset(uint a, uint b)
{
    return (a > b ? a : b) & ~_CK_CARRIED;
}

_CK_INLINE uint _ck_both_unset(uint a, uint b)
{
    return a < b ? a : b;
}

/* `evaluated` has a bit for each side. A vector's ?: evaluates both. */
_CK_INLINE uint _ck_chosen(uint evaluated, uint a, uint b)
{
    uint both = _ck_both_unset(a, b), one = evaluated == 1 ? a : b;
    return evaluated == 3 ? both : evaluated ? one : 0;
}

_CK_INLINE void _ck_use(_ck_state *state, uint origin, uint fault)
{
    _ck_note(state, !origin, fault + _CK_UNSET, _CK_ANY, origin);
}

/* A vector, an array or a struct also has a bit for each piece that has been set since. */
_CK_INLINE ulong _ck_pieces(uint offset, uint bytes, uint piece)
{
    return (~0ul << offset / piece) & (~0ul >> (63 - (offset + bytes - 1) / piece));
}

_CK_INLINE void _ck_store_part(uint *origin, ulong *set, ulong pieces, bool covers, uint stored)
{
    uint old = *origin;
    ulong were_set = old ? *set : ~0ul, left = covers ? were_set & ~pieces : were_set;
    *set = stored ? left : were_set | pieces;
    *origin = stored ? stored : old;
}
