/* libFuzzer's entry: hands a file to every reader of the parser that CENN_FUZZ names. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/profile/records.h"
#include "bench/profile/report.h"
#include "solvers/views.h"
#include "tests/fuzz/refusal.h"
#include "tools/cenn/jobs/checkpoint.h"
#include "tools/cenn/jobs/pieces.h"
#include "tools/formats/data/dataset.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/input.h"
#include "tools/formats/number.h"
#include "tools/formats/setting.h"
#include "tools/formats/template.h"
#include "tools/models/classifier/model.h"
#include "tools/models/committee/model.h"

#define SUFFIX ".checkpoint"

static char stem[] = "/tmp/cenn-fuzz-XXXXXX", input_path[sizeof stem + sizeof SUFFIX];

static void check_dataset(Dataset d)
{
    assert(d.count > 0 && d.pixels > 0 && isfinite(d.lowest) && isfinite(d.highest));
    for (size_t c = 0; c < d.count * d.pixels; c++)
        assert(d.lowest <= d.images[c] && d.images[c] <= d.highest);
    for (size_t i = 0; d.labels && i < d.count; i++)
        assert(is_label(json_array_get(d.labels, (size_t)d.classes[i])));
    dataset_free(&d);
}

static void read_labelled(const char *path)
{
    check_dataset(dataset_read(path, (DatasetLayout){0}));
}

static void read_named_label(const char *path)
{
    check_dataset(dataset_read(path, (DatasetLayout){.label_column = "id", .shape = {1, 4}}));
}

static void read_unlabelled(const char *path)
{
    check_dataset(dataset_read(path, (DatasetLayout){.shape = {2, 2}, .unlabelled = true}));
}

static void read_by_name(const char *path)
{
    json_t *names = json_pack("[s, s, s, s]", "a", "b", "c", "d");
    check_dataset(dataset_read(path, (DatasetLayout){.shape = {2, 2}, .columns = names}));
    check_dataset(
        dataset_read(path, (DatasetLayout){.shape = {2, 2}, .columns = names, .unlabelled = true}));
    json_decref(names);
}

static void read_with_flags(const char *path)
{
    check_dataset(dataset_read(path, (DatasetLayout){.transposed = true,
                                                     .one_hot = 2,
                                                     .first_index = FROM_ZERO,
                                                     .decimal_mark = MARK_COMMA}));
}

static void read_image(const char *path)
{
    Messages messages = {0};
    const cenn_plane image = image_read(path, CENN_F32, &messages);
    assert(has_failed(&messages) ? !image.data
                                 : image.rows > 0 && image.cols > 0 && is_finite_plane(&image));
    free(image.data);
}

/* The file at the stem holds two images. */
static void read_labels(const char *path)
{
    check_dataset(dataset_read(stem, (DatasetLayout){.labels_path = path}));
}

/* The library must take whatever a reader lets through. */
static void check_template_file(const char *path, const char *matcnn_name)
{
    Messages messages = {0};
    cenn_template *template = template_read(path, matcnn_name, &messages);
    assert(has_failed(&messages) == !template);
    if (!template)
        return;
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    assert(cenn_template_simulation(template, CENN_F64, &simulation) == CENN_OK);
    assert(cenn_default_step(&simulation, &(double){0}) == CENN_OK);
    assert(isfinite(simulation.bias) && cenn_template_print(template, NULL, 0) > 0);
    cenn_template_destroy(template);
}

static void read_template(const char *path)
{
    check_template_file(path, NULL);
}

static void read_matcnn(const char *path)
{
    check_template_file(path, "T");
}

static void read_settings(const char *path)
{
    Input input;
    size_t sizes[2];
    cenn_boundary boundary;
    input_open(&input, path, or_exit);
    for (const char *line; (line = input_line(&input));) {
        if (parse_boundary(line, &boundary)) {
            assert(isfinite(boundary.value));
        } else if (strpbrk(line, "xX")) {
            set_text(&(Option){"shape", .sizes = sizes, .limits = (size_t[]){99, 99, 0}}, line,
                     or_exit);
            assert(sizes[0] - 1 < 99 && sizes[1] - 1 < 99);
        } else {
            parse_choice("dtype", line, (const char *[]){"f32", "f64", NULL}, or_exit);
        }
    }
    input_close(&input);
}

static void read_classifier(const char *path)
{
    Messages messages = {0};
    Model model = model_read(path, &messages);
    cenn_classifier *classifier = NULL;
    assert(has_failed(&messages) ||
           cenn_classifier_create(&model.spec, model.weights, model.parts * model.part_weights,
                                  &classifier) == CENN_OK);
    cenn_classifier_destroy(classifier);
    model_free(&model);
}

static void read_committee(const char *path)
{
    CommitteeModel model = committee_read(path, &(Messages){0});
    committee_free(&model);
}

static void read_profile(const char *path)
{
    json_t *profile = profile_read(path);
    for (TableFormat format = AS_TEXT; format <= AS_MARKDOWN; format++)
        print_profile(profile, path, (ReportStyle){format, .all_rows = true});
    json_decref(profile);
}

static void read_pieces(const char *path)
{
    Pieces pieces = pieces_merge((char *[]){(char *)path, (char *)path}, 2);
    pieces_free(&pieces);
}

static void read_checkpoint(const char *path)
{
    (void)path;
    json_t *settings = json_object();
    Checkpoint checkpoint = checkpoint_open(stem, settings, true);
    checkpoint_remove(&checkpoint);
    json_decref(settings);
}

static const struct {
    const char *parsers;
    void (*read)(const char *path);
} readers[] = {
    {"table libsvm idx npy", read_labelled},
    {"table", read_by_name},
    {"table libsvm", read_with_flags},
    {"pnm picture npy", read_image},
    {"table libsvm", read_named_label},
    {"table libsvm idx npy pnm", read_unlabelled},
    {"table idx npy", read_labels},
    {"template", read_template},
    {"matcnn", read_matcnn},
    {"setting", read_settings},
    {"document", read_classifier},
    {"document", read_committee},
    {"document", read_profile},
    {"document", read_pieces},
    {"document", read_checkpoint},
};

static void save(const char *path, const void *bytes, size_t size)
{
    unlink(path); /* as some file systems flush a file that is overwritten */
    FILE *file = fopen(path, "wbx");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}

static void remove_files(void)
{
    unlink(stem);
    unlink(input_path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char images[] = "0 1 1 0\n1 0 0 1\n";
    const char *parser = getenv("CENN_FUZZ");
    if (!*input_path) {
        close(mkstemp(stem));
        save(stem, images, strlen(images));
        (void)snprintf(input_path, sizeof input_path, "%s" SUFFIX, stem);
        (void)atexit(remove_files);
    }
    save(input_path, bytes, size);
    size_t count = 0;
    for (size_t r = 0; parser && r < sizeof readers / sizeof *readers; r++) {
        if (strstr(readers[r].parsers, parser)) {
            read_or_refuse(readers[r].read, input_path);
            count++;
        }
    }
    assert(count > 0 && "CENN_FUZZ names a parser");
    return 0;
}
