/* Values that nothing has set. Beside such a value goes its origin, as log.h describes it, and a
 * good value has 0. Only a use is reported, since a value may be loaded and then thrown away. */
#define _CK_ORIGIN(object, site)                                                                   \
    ((uint)(object) << _CK_ORIGIN_OBJECT_SHIFT | ((site) + 1u) << _CK_ORIGIN_SITE_SHIFT)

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

/* One mask leaves some unset bits, but a second may be how code gets rid of the rest. */
_CK_INLINE uint _ck_masked(uint origin)
{
    return origin && !(origin & _CK_MASKED) ? (origin | _CK_MASKED) & ~_CK_CARRIED : 0;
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

/* These take a variable that may be set in pieces, or null. Once its address has been taken, a
 * store through a pointer of unknown origin may have been to it. */
_CK_INLINE ulong _ck_pieces(const _ck_held *held, uint offset, uint bytes)
{
    return (~0ul << (offset >> held->piece_bits)) &
           (~0ul >> (63 - ((offset + bytes - 1) >> held->piece_bits)));
}

_CK_INLINE void _ck_hold(_ck_held *held, uint origin, uint piece_bits)
{
    held->set = held->has_escaped = 0;
    held->origin = origin;
    held->piece_bits = piece_bits;
}

#if _CK_HOLDS
#define _CK_HELD(bounds) (bounds).held

_CK_INLINE _ck_bounds _ck_holding(_ck_bounds bounds, _ck_held *held)
{
    bounds.held = held;
    return bounds;
}
#else
#define _CK_HELD(bounds) 0
#define _ck_holding(bounds, held) bounds
#endif

_CK_INLINE uint _ck_load_held(_ck_state *state, _ck_held *held, uint offset, uint bytes, uint site)
{
    _ck_held none = {0};
    held = held ? held : &none;
    uint origin = _ck_read(held->origin, site);
    bool is_set = (held->set & _ck_pieces(held, offset, bytes)) != 0;
    return is_set | (held->has_escaped & (state->has_lost_track | _CK_HIDES_STORES)) ? 0 : origin;
}

_CK_INLINE void _ck_store_held(_ck_held *held, uint offset, uint bytes, bool is_exact, uint stored)
{
    _ck_held none = {0};
    held = held ? held : &none;
    uint old = held->origin;
    ulong pieces = _ck_pieces(held, offset, bytes), set = held->set, were_set = old ? set : ~0ul;
    bool covers = is_exact & !((offset | bytes) & ((1u << held->piece_bits) - 1));
    ulong left = covers ? were_set & ~pieces : were_set;
    held->set = stored ? left : were_set | pieces;
    held->origin = stored ? stored : old;
}
