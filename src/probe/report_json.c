#include "probe/advice.h"
#include "probe/report.h"

enum { REPORT_VERSION = 1 };

static json_t *transfers_json(const struct survey *survey)
{
    json_t *transfers = json_array();
    for (enum method_id id = 0; id < METHOD_COUNT; id++) {
        for (size_t size = 0; size < survey->size_count; size++) {
            for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
                const struct cell *cell = &survey->cells[id][size][direction];
                if (cell->timing.seconds == 0)
                    continue;
                json_array_append_new(
                    transfers,
                    json_pack("{ss ss sI ss sf sf sf}", "method", methods[id].name, "direction",
                              fy_direction_name(direction), "bytes", (json_int_t)survey_bytes[size],
                              "path", ferry_path_name(cell->path), "gb_per_s",
                              survey_gb_per_s(survey, id, size, direction), "seconds",
                              cell->timing.seconds, "cpu_seconds", cell->timing.cpu_seconds));
            }
        }
    }
    return transfers;
}

static json_t *problems_json(const struct survey *survey)
{
    json_t *problems = json_array();
    if (survey->failure.status != CL_SUCCESS)
        json_array_append_new(problems,
                              json_pack("{sn ss}", "method", "message", survey->failure.message));
    for (size_t id = 0; id < METHOD_COUNT; id++) {
        if (survey->problems[id].status != CL_SUCCESS)
            json_array_append_new(problems, json_pack("{ss ss}", "method", methods[id].name,
                                                      "message", survey->problems[id].message));
    }
    return problems;
}

static json_t *device_json(const struct device_report *report)
{
    static const struct survey left_out;
    const struct survey *survey = report->survey ? report->survey : &left_out;
    const struct device *device = report->device;
    json_t *memory = json_pack("{sI sI si sb}", "global_bytes", (json_int_t)device->global_bytes,
                               "max_buffer_bytes", (json_int_t)device->max_buffer_bytes,
                               "base_alignment_bytes", (int)device->base_alignment_bits / 8,
                               "host_unified", device->host_unified != CL_FALSE);
    json_t *svm = json_pack("{sb sb sb sb}", "coarse_grain_buffer",
                            !!(device->svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
                            "fine_grain_buffer", !!(device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
                            "fine_grain_system", !!(device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
                            "atomics", !!(device->svm & CL_DEVICE_SVM_ATOMICS));
    return json_pack("{si ss ss ss ss ss sb so so sf so so ss so}", "index", (int)device->index,
                     "name", device->name, "platform", device->platform_name, "type",
                     device_type_name(device), "opencl_version", device->version, "driver_version",
                     device->driver_version, "out_of_order_queues",
                     !!(device->queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                     "memory", memory, "svm", svm, "tuning_seconds", survey->tuning_seconds,
                     "transfers", transfers_json(survey), "problems", problems_json(survey),
                     "recommendation", report->survey ? advise(survey).text : "", "behaviour",
                     report->behaviour ? json_incref(report->behaviour) : json_array());
}

bool report_json(FILE *out, const struct device_report *reports, size_t count)
{
    json_t *devices = json_array();
    bool whole = true;
    for (size_t i = 0; i < count; i++)
        whole &= json_array_append_new(devices, device_json(&reports[i])) == 0;
    json_t *report = json_pack("{si so}", "version", REPORT_VERSION, "devices", devices);
    whole = whole && json_dumpf(report, out, JSON_INDENT(2) | JSON_REAL_PRECISION(5)) == 0;
    fputc('\n', out);
    json_decref(report);
    return whole;
}
