#include "tools/cenn/profile/compare.h"

#include <math.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

/* Rounds that agree within a run still differ from another run's by about this. */
#define LEAST_NOISE 0.1

Verdict judge(const Records *old, const Record *record)
{
    for (size_t r = 0; r < old->count; r++) {
        const Record *before = &old->items[r];
        if (!same_subject(&before->subject, &record->subject))
            continue;
        const double ratio = record->seconds / before->seconds;
        const double noise = LEAST_NOISE + before->spread + record->spread;
        return (Verdict){ratio, noise, ratio > 1 + noise};
    }
    return (Verdict){NAN, NAN, false};
}

json_t *comparison_as_json(const Records *old, const Records *new)
{
    json_t *rows = json_array();
    int regressions = 0;
    for (const Record *record = new->items; record < new->items + new->count; record++) {
        const Verdict verdict = judge(old, record);
        char name[NAME_BYTES];
        regressions += verdict.regressed;
        if (!isnan(verdict.ratio))
            document_append(rows, json_pack("{s:s, s:f, s:f, s:o, s:b}", "name",
                                            subject_name(&record->subject, name), "seconds",
                                            record->seconds, "ratio", verdict.ratio, "noise",
                                            document_of_real(verdict.noise), "regressed",
                                            verdict.regressed));
    }
    if (json_array_size(rows) == 0)
        fail("the two profiles have no row in common");
    return allocated(json_pack("{s:i, s:o}", "regressions", regressions, "rows", rows));
}
