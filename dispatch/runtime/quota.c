#include "dispatch/runtime/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATH_BYTES = 4096
};

/* Returns a file's first number and stores its second. One that is missing, or "max", gives 0. */
static long long read_numbers(const char *folder, const char *name, long long *second)
{
    char path[PATH_BYTES + 32], line[64] = "", *rest;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        (void)fclose(file);
    }
    const long long first = strtoll(line, &rest, 10);
    *second = strtoll(rest, NULL, 10);
    return first;
}

static long long group_quota(const char *folder, bool version_2)
{
    long long period, unused;
    const long long quota =
        read_numbers(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", &period);
    if (!version_2)
        period = read_numbers(folder, "cpu.cfs_period_us", &unused);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT_MAX;
}

/*
 * Looks at the group and at each of its parents. That also finds the quota of a container, which
 * sees its own group as the root of the mount.
 */
static int tightest_quota(const char *root, const char *group, bool version_2, int tightest)
{
    char folder[PATH_BYTES];
    (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, version_2 ? "" : "/cpu");
    const size_t mount_length = strlen(folder);
    (void)snprintf(folder + mount_length, sizeof folder - mount_length, "%s", group);
    for (;;) {
        const long long quota = group_quota(folder, version_2);
        if (quota < tightest)
            tightest = (int)quota;
        char *last_slash = strrchr(folder + mount_length, '/');
        if (!last_slash)
            return tightest;
        *last_slash = '\0';
    }
}

static bool lists_cpu(char *controllers)
{
    char *rest;
    for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

int cenn_cpu_quota(const char *root)
{
    char line[PATH_BYTES];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return INT_MAX;
    int quota = INT_MAX;
    while (fgets(line, sizeof line, file)) { /* "ID:CONTROLLERS:GROUP"; version 2 lists none */
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        const bool version_2 = *controllers == '\0';
        if (version_2 || lists_cpu(controllers))
            quota = tightest_quota(root, group, version_2, quota);
    }
    (void)fclose(file);
    return quota;
}
