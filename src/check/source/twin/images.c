/* Reads and writes of pixels. Only a sampler can make one outside the image mean something. */
#include "check/source/twin/rewriter.h"

#include <string.h>

static const struct shape {
    const char *types;
    const char *lanes;
    const char *pixel; /* as an int4, from _ck_i */
    unsigned dimensions;
    bool is_array;
} shapes[] = {
    {"image1d_t image1d_buffer_t", "", "_ck_i, 0, 0, 0", 1},
    {"image1d_array_t", "2", "_ck_i, 0, 0", 2, true},
    {"image2d_t image2d_depth_t", "2", "_ck_i, 0, 0", 2},
    {"image2d_array_t image2d_array_depth_t", "4", "_ck_i", 3, true},
    {"image3d_t", "4", "_ck_i", 3},
};

bool kf_is_borderless_sampler(const struct kf_token *first)
{
    bool is_borderless = false;
    for (const struct kf_token *end = kf_separator(first); first < end; first++) {
        const char *text = first->name->text;
        is_borderless |= strcmp(text, "CLK_ADDRESS_NONE") == 0;
        if (!kf_listed(text, "| ( ) CLK_ADDRESS_NONE CLK_NORMALIZED_COORDS_FALSE CLK_FILTER_*"))
            return false;
    }
    return is_borderless;
}

/* An expression that says whether the pixel _ck_i may be used. */
static const char *check(struct kf_rewriter *r, const struct kf_node *call,
                         struct kf_operand *image, const struct shape *shape, const char *applies)
{
    struct ck_twin_site site = {call->name->text[0] == 'r' ? CK_TWIN_READS : CK_TWIN_WRITES,
                                shape->dimensions};
    const char *bounds = kf_bounds(r, image);
    return KF_TEXT(r, "_ck_check_pixel(_ck, %s, %s, (int4)(%s), %u, %s)", bounds, applies,
                   shape->pixel, shape->dimensions, kf_add_site(r, site, call->first));
}

static void check_write(struct kf_rewriter *r, const struct kf_node *call,
                        struct kf_operand *arguments, const struct shape *shape)
{
    const char *allowed = check(r, call, arguments, shape, "true");
    const struct kf_token *comma = kf_separator(call->first + 2);
    kf_drop(r, call->first + 1, comma);
    kf_edit(r, call->first)->instead = KF_TEXT(r, "({ int%s _ck_i = (", shape->lanes);
    kf_edit(r, kf_separator(comma + 1))->instead = "); __auto_type _ck_colour = (";
    kf_edit(r, call->last)->instead =
        KF_TEXT(r, "); _CK_IF_PIXEL(%s) %s(%s, _ck_i, _ck_colour); })", allowed, call->name->text,
                arguments->node->symbol->name->text);
}

static void check_sampled_read(struct kf_rewriter *r, const struct kf_node *call,
                               struct kf_operand *arguments, const struct shape *shape)
{
    struct kf_operand *sampler = &arguments[1];
    if (!sampler->bounds && kf_is_borderless_sampler(sampler->node->first))
        sampler->bounds = "_ck_null()";
    if (!sampler->bounds)
        return;
    const char *allowed = check(r, call, arguments, shape, KF_TEXT(r, "!%s.size", sampler->bounds));
    /* With a sampler the layer is always clamped. */
    const char *clamp = shape->is_array ? KF_TEXT(r, "_ck_i.s%u = 0;", shape->dimensions - 1) : "";
    kf_wrap(r, arguments[2].node, "({ __auto_type _ck_p = (",
            KF_TEXT(r, "); int%s _ck_i = convert_int%s_sat_rtn(_ck_p); %s %s ? _ck_p : 0; })",
                    shape->lanes, shape->lanes, clamp, allowed));
}

void kf_check_image_call(struct kf_rewriter *r, const struct kf_node *call,
                         struct kf_operand *arguments, size_t count)
{
    const struct kf_type *type = arguments->type;
    const struct shape *shape = shapes;
    if (type->kind != KF_IMAGE || arguments->node->form != KF_E_VARIABLE)
        return;
    while (shape < shapes + KF_COUNT(shapes) && !kf_listed(type->name, shape->types))
        shape++;
    /* More arguments name a mipmap's level or a sample. */
    if (shape == shapes + KF_COUNT(shapes) || count < 2 || count > 3)
        return;
    if (call->name->text[0] == 'w' && count == 3) {
        check_write(r, call, arguments, shape);
    } else if (count == 3) {
        check_sampled_read(r, call, arguments, shape);
    } else {
        const char *allowed = check(r, call, arguments, shape, "true");
        kf_wrap(r, arguments[1].node, KF_TEXT(r, "({ int%s _ck_i = (", shape->lanes),
                KF_TEXT(r, "); %s ? _ck_i : 0; })", allowed));
    }
}
