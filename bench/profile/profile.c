#include "bench/profile/profile.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/median.h"

char *subject_name(const Subject *s, char name[NAME_BYTES])
{
    int used = snprintf(name, NAME_BYTES, "%s/%s/%s", s->kernel, s->isa, s->dtype);
    if (s->k)
        used += sprintf(name + used, "/K%d", s->k);
    if (*s->template)
        used += sprintf(name + used, "/%s", s->template);
    if (s->rows)
        used += sprintf(name + used, "/%dx%d", s->rows, s->cols);
    if (*s->boundary)
        used += sprintf(name + used, "/%s", s->boundary);
    if (s->batch)
        used += sprintf(name + used, "/batch:%d", s->batch);
    if (s->channels)
        used += sprintf(name + used, "/channels:%d", s->channels);
    if (s->threads > 1)
        (void)sprintf(name + used, "/threads:%d", s->threads);
    return name;
}

bool same_problem(const Subject *a, const Subject *b)
{
    return a->k == b->k && a->rows == b->rows && a->cols == b->cols && a->batch == b->batch &&
           a->channels == b->channels && a->threads == b->threads &&
           !strcmp(a->kernel, b->kernel) && !strcmp(a->dtype, b->dtype) &&
           !strcmp(a->template, b->template) && !strcmp(a->boundary, b->boundary);
}

bool same_subject(const Subject *a, const Subject *b)
{
    return same_problem(a, b) && !strcmp(a->isa, b->isa);
}

bool is_plugin(const Subject *subject)
{
    return strcmp(subject->isa, "plugin") == 0;
}

bool is_plain_text(const char *text)
{
    json_t *string = json_string(text);
    const bool is_utf8 = string;
    json_decref(string);
    /* In UTF-8, 0xc2 and a byte below 0xa0 make one of the second range of control characters. */
    while (*text && !iscntrl((unsigned char)*text) &&
           !(*text == '\xc2' && (unsigned char)text[1] < 0xa0))
        text++;
    return is_utf8 && !*text;
}

const char *next_item(const char *list, char *item, size_t size, bool in_lower_case)
{
    const size_t length = strcspn(list, ",");
    if (length == 0 || length >= size)
        fail_usage("an item of a list is %s: '%s'", length ? "too long" : "empty", list);
    for (size_t c = 0; c < length; c++)
        item[c] = (char)(in_lower_case ? tolower((unsigned char)list[c]) : list[c]);
    item[length] = '\0';
    return list[length] ? list + length + 1 : NULL;
}

Row *profile_find(const Profile *profile, const Subject *subject)
{
    for (size_t r = 0; r < profile->count; r++)
        if (same_subject(&profile->rows[r].subject, subject))
            return &profile->rows[r];
    return NULL;
}

void profile_add(Profile *profile, Subject subject)
{
    if (profile_find(profile, &subject))
        return;
    if (profile->count == MAX_ROWS)
        fail_usage("more than the limit of %d rows", MAX_ROWS);
    profile->rows = reserve(profile->rows, &profile->capacity, profile->count, sizeof(Row));
    profile->rows[profile->count++] =
        (Row){subject, .at_peak = NAN, .streaming = NAN, .of_cenn = NAN};
}

double row_spread(const Row *row)
{
    return row->round_count < 2 ? NAN
                                : row->rounds[(row->round_count + 2) / 4] / row->rounds[0] - 1;
}

int close_rounds(const Row *row)
{
    int count = 0;
    while (count < row->round_count && row->rounds[count] <= TOLERANCE * row->rounds[0])
        count++;
    return count;
}

double profile_noise(const Profile *profile)
{
    double *excesses = allocate(profile->count, sizeof *excesses);
    size_t count = 0;
    for (const Row *row = profile->rows; row < profile->rows + profile->count; row++)
        if (row->round_count > 2)
            excesses[count++] = row->rounds[row->round_count / 2] / row->rounds[0] - 1;
    const double noise = median(excesses, count);
    free(excesses);
    return noise;
}

void profile_free(Profile *profile)
{
    free(profile->rows);
    json_decref(profile->peer_versions);
}
