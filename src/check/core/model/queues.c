#include "check/core/model/queues.h"

static void queue_died(struct ck_object *object)
{
    struct ck_queue *queue = (struct ck_queue *)object;
    ck_queue_flush(queue);
}

CK_LOCKED static void finalise_queue(struct ck_object *object)
{
    ck_queue_order_free(&((struct ck_queue *)object)->order);
}

CK_LOCKED static void forget_event_clock(struct ck_object *object)
{
    ck_clock_free(&((struct ck_event *)object)->clock);
}

const struct ck_class ck_queue_class = {CK_KIND_QUEUE, "queue", sizeof(struct ck_queue), queue_died,
                                        finalise_queue};
const struct ck_class ck_event_class = {CK_KIND_EVENT, "event", sizeof(struct ck_event),
                                        forget_event_clock, forget_event_clock};
