#include "probe/behaviour/behaviour.h"
#include "probe/report.h"

#include <string.h>

enum { MARGIN = 12, COLUMNS = 100, WIDEST_LINE = 116 };

static const char *text_of(const json_t *row, const char *field)
{
    return json_string_value(json_object_get(row, field));
}

/* The lead is one word, or empty. */
static void print_field(FILE *out, const char *label, const char *lead, const char *text)
{
    int column = fprintf(out, "    %-*s%s%s", MARGIN - 5, label, *lead ? " " : "", lead);
    column += *lead ? fprintf(out, ".") : 0;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > COLUMNS)
            column = fprintf(out, "\n%*s", MARGIN - 1, "") - 1;
        column += fprintf(out, " %.*s", length, text);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', out);
}

void report_behaviour_row(FILE *out, const json_t *row)
{
    if (row_has_status(row, "not-requested"))
        return;
    fprintf(out, "\n  %s", text_of(row, "experiment"));
    const json_t *other = json_object_get(row, "other_device");
    if (json_is_integer(other))
        fprintf(out, ", with device %d", (int)json_integer_value(other));
    bool within_spec = json_is_true(json_object_get(row, "within_spec"));
    fputs(within_spec ? "\n" : " (outside the specification)\n", out);

    const char *answer = text_of(row, "answer");
    print_field(out, "Asks", "", text_of(row, "question"));
    print_field(out, "Spec", "", text_of(row, "promise"));
    print_field(out, "Driver", answer ? answer : text_of(row, "status"), text_of(row, "detail"));
    fprintf(out, "    %-*s%s, %s\n", MARGIN - 4, "Rule", text_of(row, "rule"),
            within_spec ? "which this keeps to" : "which this breaks on purpose");
}

void report_behaviour_line(FILE *out, const json_t *row)
{
    if (row_has_status(row, "not-requested"))
        return;
    const char *answer = text_of(row, "answer");
    const char *question = text_of(row, "question");
    int column = fprintf(out, "  %-20s %-13s ", text_of(row, "experiment"),
                         answer ? answer : text_of(row, "status"));
    const json_t *other = json_object_get(row, "other_device");
    if (json_is_integer(other))
        column += fprintf(out, "With device %d: ", (int)json_integer_value(other));
    int length = (int)strlen(question);
    while (length > 0 && column + length > WIDEST_LINE)
        length--;
    while (length > 0 && question[length] && question[length] != ' ')
        length--;
    fprintf(out, "%.*s%s\n", length, question, question[length] ? "..." : "");
}

void report_behaviour_end(FILE *out, const json_t *rows, bool verbose)
{
    size_t left_out = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        left_out += row_has_status(json_array_get(rows, i), "not-requested");
    fputs(verbose ? "\n  `clferry explain RULE` describes a rule.\n"
                  : "\n  --verbose gives every size, and what the specification promises.\n",
          out);
    if (left_out)
        fprintf(out,
                "  What really happens if I do it anyway? --outside-spec adds %zu experiments that "
                "break the rules.\n",
                left_out);
}
