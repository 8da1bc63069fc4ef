/* What orders work-items, and whether all of a group reach it. */
_CK_INLINE uint4 _ck_next_epoch(uint4 me)
{
    uint shift = _CK_EPOCH_SHIFT(me.z), next = (me.x | _CK_LAST_SUB_EPOCH << shift) + (1u << shift);
    me.x = next < me.x ? me.x | _CK_EXHAUSTED : next;
    return me;
}

_CK_INLINE uint4 _ck_next_sub_epoch(uint4 me)
{
    uint shift = _CK_EPOCH_SHIFT(me.z);
    me.x += (uint)((me.x >> shift & _CK_LAST_SUB_EPOCH) != _CK_LAST_SUB_EPOCH) << shift;
    return me;
}

/* Which release an acquire has read is not followed. A work-item that acquires after any release
 * of enough scope counts as ordered after all others in that scope, as does its group from its next
 * barrier on. A group has two words: whether it has released, and what it has acquired. */
#define _CK_GROUP_WORDS(state)                                                                     \
    ((volatile __global uint *)((state)->shadow + _CK_HEAD((state)->shadow)->group_words) +        \
     ((state)->watched ? 2 * ((state)->in_local.w + 1) : 0))

_CK_INLINE void _ck_follow(_ck_state *state, uint order)
{
    state->in_local.z |= order;
    state->in_global.z |= order;
}

_CK_INLINE void _ck_release(_ck_state *state, uint to_device)
{
    if (!_CK_HAS_ACQUIRES)
        return;
    atomic_or(_CK_GROUP_WORDS(state), 1u);
    atomic_or(&_CK_HEAD(state->shadow)->has_released, to_device);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

_CK_INLINE void _ck_acquire(_ck_state *state, uint from_device)
{
    if (!_CK_HAS_ACQUIRES)
        return;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    uint released = atomic_or(&_CK_HEAD(state->shadow)->has_released, 0u);
    uint order = (released & from_device) * (_CK_AFTER_DEVICE | _CK_AFTER_GROUP) |
                 atomic_or(_CK_GROUP_WORDS(state), 0u) * _CK_AFTER_GROUP;
    order = state->has_polled ? order : 0;
    atomic_or(_CK_GROUP_WORDS(state) + 1, order & _CK_AFTER_DEVICE ? order : 0);
    _ck_follow(state, order);
}

/* These come after a barrier, with its fences. */
_CK_INLINE void _ck_pass(_ck_state *state, bool in_local, bool in_global)
{
    if (in_local)
        state->in_local = _ck_next_epoch(state->in_local);
    if (in_global)
        state->in_global = _ck_next_epoch(state->in_global);
    if (_CK_HAS_ACQUIRES)
        _ck_follow(state, _CK_GROUP_WORDS(state)[1]);
}

_CK_INLINE void _ck_pass_in_sub_group(_ck_state *state, bool in_local, bool in_global)
{
    if (in_local)
        state->in_local = _ck_next_sub_epoch(state->in_local);
    if (in_global)
        state->in_global = _ck_next_sub_epoch(state->in_global);
    if (_CK_HAS_ACQUIRES)
        _ck_follow(state, _CK_GROUP_WORDS(state)[1]);
}

_CK_INLINE void _ck_pass_wait(_ck_state *state)
{
    _ck_pass(state, true, true);
    state->in_local.y = state->in_local.x;
    state->in_global.y = state->in_global.x;
}

/* A split is 0 while a group is together. Else it has the site at which it parted, and a work-item
 * that went another way than the first. A group that is split enters no barrier. */
#if _CK_VOTES
#define _CK_BEGIN_VOTES                                                                            \
    __local uint _ck_ballots[5];                                                                   \
    _ck->ballots = _ck_ballots;                                                                    \
    _ck->ballot = 0;
#define _CK_VOTE(split, choice, site) ((split) ? 0 : _ck_vote(_ck, choice, site))
#define _CK_IS_ALONE(split, fault) (!_ck_note(_ck, !(split), fault, _CK_ANY, split))
#define _CK_MAY_GO_ON(split) (!(split) | !_ck->fault)

/* Votes take turns with two pairs of words, since a slow work-item may still be reading the last.
 * The fifth takes the stores that do not count. */
_CK_INLINE uint _ck_vote(_ck_state *state, uint choice, uint site)
{
    volatile __local uint *words = state->ballots;
    uint id = _ck_id_of(state->in_local.x, state->in_local.z), pair = state->ballot ^= 2;
    words[id ? 4 : pair] = choice;
    words[id ? 4 : pair + 1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    words[words[pair] == choice ? 4 : pair + 1] = (site + 1) << _CK_SPLIT_ITEM_BITS | id;
    barrier(CLK_LOCAL_MEM_FENCE);
    return words[pair + 1];
}
#else
#define _CK_BEGIN_VOTES
#define _CK_VOTE(split, choice, site) 0
#define _CK_IS_ALONE(split, fault) 0
#define _CK_MAY_GO_ON(split) 1
#endif
