/* Writes a profile as JSON. docs/formats.md describes the keys. */
#ifndef CENN_BENCH_PROFILE_FILE_H
#define CENN_BENCH_PROFILE_FILE_H

#include "bench/profile/profile.h"

json_t *profile_as_json(const Profile *profile);

#endif
