#include "check/model/queues.h"

struct ck_dependencies ck_unflushed_dependencies;

static void queue_died(struct ck_object *object)
{
    struct ck_queue *queue = (struct ck_queue *)object;
    ck_queue_flush(queue);
}

static void finalise_queue(struct ck_object *object)
{
    ck_lane_free(&((struct ck_queue *)object)->lane);
}

static void forget_event_clock(struct ck_object *object)
{
    ck_clock_free(&((struct ck_event *)object)->clock);
}

const struct ck_class ck_queue_class = {CK_KIND_QUEUE, "queue", sizeof(struct ck_queue), queue_died,
                                        finalise_queue};
const struct ck_class ck_event_class = {CK_KIND_EVENT, "event", sizeof(struct ck_event),
                                        forget_event_clock, forget_event_clock};

void ck_dependency_add(const struct ck_event *producer, const struct ck_origin *consumer)
{
    struct ck_dependency *dependency;
    LIST_FOREACH (dependency, &ck_unflushed_dependencies, link) {
        if (dependency->queue == producer->queue && dependency->consumer.queue == consumer->queue)
            break;
    }
    if (!dependency) {
        dependency = CK_NEW(struct ck_dependency);
        dependency->queue = producer->queue;
        LIST_INSERT_HEAD(&ck_unflushed_dependencies, dependency, link);
    } else if (!ck_seen(dependency->producer.moment, CK_POLLED)) {
        return;
    }
    dependency->producer = producer->origin;
    dependency->consumer = *consumer;
}

void ck_dependencies_place(const struct ck_origin *consumer)
{
    struct ck_dependency *dependency;
    LIST_FOREACH (dependency, &ck_unflushed_dependencies, link) {
        if (!dependency->consumer.moment.tick && dependency->consumer.queue == consumer->queue)
            dependency->consumer.moment = consumer->moment;
    }
}

void ck_dependency_remove(struct ck_dependency *dependency)
{
    LIST_REMOVE(dependency, link);
    ck_free(dependency);
}

void ck_queue_flush(struct ck_queue *queue)
{
    queue->flushed = queue->enqueued;
    queue->awaited_by.stack = NULL;
    struct ck_dependency *next = LIST_FIRST(&ck_unflushed_dependencies);
    while (next) {
        struct ck_dependency *dependency = next;
        next = LIST_NEXT(dependency, link);
        if (dependency->queue == queue)
            ck_dependency_remove(dependency);
    }
}
