/* cenn_template: its sources, its text, its faults, and what it gives to a simulation. */
#include <cenn/cenn.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/test.h"

enum {
    TEXT_BYTES = 4096
};

/* It uses every part of the format. */
static const char everything[] =
    "layers 2\n"
    "A 0 .5 0 1 3 -1 0 0.1 0  z -1e-3  state input\n"
    "term u-x steps (0 -1) (2.5 1) times-v times y 2 times u weights 1x3 0.1 0.2 0.3\n"
    "layer 2  tau 0.25  tau-map 1x2 0.3 1.7  state -0.5\n"
    "term y from 1 delay 1.5 weights 1x1 2 maps 1x2 0.30000000000000004 -4\n"
    "boundary -0.5  sides PERIODIC  TIME 2.5  step 0.125  method rk45  output sign  needs mask\n";

static const char library[] = "% MatCNN\nEDGE_A = [0 0 0; 0 2 0; 0 0 0];\n"
                              "EDGE_B = 0.5 * [-1/2 1,-0.5];\nEDGE_I = -1.5;";

static cenn_template *parsed(const char *text, const char *matcnn_name)
{
    cenn_template *t;
    cenn_template_report report;
    REQUIRE(cenn_template_parse(text, strlen(text), matcnn_name, &t, &report) == CENN_OK,
            "line %zu: %s", report.line, report.message);
    return t;
}

static cenn_template_spec spec_of(const cenn_template *t)
{
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT;
    assert_int_equal(cenn_template_get_spec(t, &spec), CENN_OK);
    return spec;
}

/* Returns the text after its description, and destroys the template. */
static const char *last_words(cenn_template *t, char text[TEXT_BYTES])
{
    const size_t length = cenn_template_print(t, text, TEXT_BYTES);
    assert_int_equal(length, strlen(text));
    cenn_template_destroy(t);
    return *text == '#' ? strchr(text, '\n') + 2 : text;
}

TEST(every_builtin_reads_back_as_it_is_printed)
{
    char first[TEXT_BYTES], second[TEXT_BYTES];
    size_t count = 0;
    for (const char *name; (name = cenn_template_builtin(count)); count++) {
        cenn_template *t;
        assert_int_equal(cenn_template_load(name, &t, NULL), CENN_OK);
        assert_string_equal(spec_of(t).name, name);
        const char *text = last_words(t, first);
        assert_string_equal(text, last_words(parsed(text, NULL), second));
    }
    assert_true(count > 30);
}

TEST(every_part_survives_printing_and_copying)
{
    char first[TEXT_BYTES], second[TEXT_BYTES];
    const char *text = last_words(parsed(everything, NULL), first);
    cenn_template *t = parsed(text, NULL), *copy;
    const cenn_template_spec spec = spec_of(t);
    assert_int_equal(spec.method, CENN_METHOD_RK45);
    assert_int_equal(spec.products[0].count, 2);
    assert_int_equal(spec.products[0].factors[0].layer, 1);
    assert_int_equal(spec.products[0].factors[1].signal, CENN_SIGNAL_INPUT);
    assert_memory_equal(spec.tau_map.data, ((double[]){1, 1, 0.3, 1.7}), sizeof(double[4]));
    assert_memory_equal(spec.terms[1].maps.data, ((double[]){0.30000000000000004, -4}),
                        sizeof(double[2]));
    assert_int_equal(cenn_template_create(&spec, &copy, NULL), CENN_OK);
    cenn_template_destroy(t);
    assert_string_equal(text, last_words(copy, second));
}

TEST(printing_is_cut_to_fit)
{
    cenn_template *t = parsed(everything, NULL);
    char text[8] = "???????";
    assert_int_equal(cenn_template_print(t, text, 5), cenn_template_print(t, NULL, 0));
    assert_memory_equal(text, "# fr\0??", sizeof text);
    cenn_template_destroy(t);
}

TEST(faults_come_with_their_line)
{
    static const struct {
        const char *text, *matcnn_name;
        size_t line;
        const char *message;
    } faults[] = {
        {"", NULL, 0, "holds no template"},
        {"z 1\r\n\rA 1 2", NULL, 3, "needs 9 numbers, not 2"},
        {"z 0,5", NULL, 1, "write decimals with a point"},
        {"\nterm x times x 2 weights 1x1 1", NULL, 2, "there is no layer 2"},
        {"term x times v weights 1x1 1", NULL, 1, "times takes u"},
        {"term x times u times u times u times u\ntimes u", NULL, 2, "limit of 4 factors"},
        {"term x weights 1x1 1\nmaps 2x2 1 2", NULL, 2, "need 4 numbers, not 2"},
        {"term x weights 1x1 1 maps 9999x9999", NULL, 1, "more than the limit"},
        {"tau-map 1x2 1 -0.5", NULL, 1, "above 0, not -0.5"},
        {"layers 2 tau-map 1x1 1\nlayer 2 tau-map 1x2 1 1", NULL, 2, "on line 1 is 1x1"},
        {"\x1b[2J", NULL, 1, "'?' is neither"},
        {"T_A = [1 2 3\n4 5];", "T", 2, "a row of 2 numbers"},
        {"T_A = 1;\nT_B = ones(3);", "T", 2, "runs no MATLAB"},
        {library, "HOLE", 0, "holds no template 'HOLE'"},
    };
    for (size_t n = 0; n < COUNT(faults); n++) {
        cenn_template *t;
        cenn_template_report report;
        const char *text = faults[n].text;
        assert_int_equal(
            cenn_template_parse(text, strlen(text), faults[n].matcnn_name, &t, &report),
            CENN_ERROR_TEMPLATE);
        assert_null(t);
        REQUIRE(report.line == faults[n].line && strstr(report.message, faults[n].message),
                "case %zu, line %zu: %s", n, report.line, report.message);
    }
}

/* Under the sanitisers, this takes most paths of failure. The copy has no NUL to stop at. */
static void cut_everywhere(const char *text, const char *matcnn_name)
{
    for (size_t size = 1; size < strlen(text); size++) {
        char *cut = malloc(size);
        REQUIRE(cut, "out of memory");
        cenn_template *t;
        cenn_template_report report;
        const cenn_status status =
            cenn_template_parse(memcpy(cut, text, size), size, matcnn_name, &t, &report);
        free(cut);
        assert_int_equal(status, t ? CENN_OK : CENN_ERROR_TEMPLATE);
        assert_true(t || *report.message);
        cenn_template_destroy(t);
    }
}

TEST(a_text_that_is_cut_short_is_read_or_refused)
{
    cut_everywhere(everything, NULL);
    cut_everywhere("nonlin_d x-u# 0 a 0 b0 1 a- 0 a 0 a 0 2 0 -1 2 1 b 1 2 0 0 1 1 z 1", NULL);
    cut_everywhere(library, "edge");
}

TEST(a_warning_comes_with_success)
{
    const char text[] = "z 1\n%Setting: Boundary:Mirror";
    cenn_template *t;
    cenn_template_report report;
    assert_int_equal(cenn_template_parse(text, strlen(text), NULL, &t, &report), CENN_OK);
    assert_int_equal(report.line, 2);
    assert_string_equal(report.message, "ignoring the boundary 'Mirror'");
    cenn_template_destroy(t);
}

TEST(files_are_loaded_by_their_path)
{
    cenn_template *t;
    assert_int_equal(cenn_template_load(TESTS_DIR "/compatibility/v2/template.tem", &t, NULL),
                     CENN_OK);
    assert_true(spec_of(t).term_count > 0);
    cenn_template_destroy(t);
    assert_int_equal(cenn_template_load(TESTS_DIR "/solvers/library.m:blur", &t, NULL), CENN_OK);
    assert_near(spec_of(t).layers[0].bias, -0.25, 0);
    cenn_template_destroy(t);
    assert_int_equal(cenn_template_load(TESTS_DIR "/solvers/library.m", &t, NULL),
                     CENN_ERROR_TEMPLATE);
    assert_int_equal(cenn_template_load(TESTS_DIR "/none.m:blur", &t, NULL), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_template_load(TESTS_DIR, &t, NULL), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_template_load(NULL, &t, NULL), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_template_load("edge", NULL, NULL), CENN_ERROR_ARGUMENT);
    assert_null(t);
}

/* τ p' = −p − 2pq and τ q' = −q + pq, where τ is 2 for p and 4 for q. */
TEST(a_template_is_built_term_by_term)
{
    const cenn_template_layer layers[] = {{0, 2, CENN_INITIAL_IMAGE, 0},
                                          {0, 1, CENN_INITIAL_NUMBER, 0.25}};
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT;
    spec.layers = layers;
    spec.layer_count = COUNT(layers);
    const float taus[] = {1, 4};
    spec.tau_map = cenn_plane_f32(taus, 2, 1, 1);
    cenn_template *t;
    assert_int_equal(cenn_template_create(&spec, &t, NULL), CENN_OK);
    float weight = -2, image = 0.5F, x[2], dxdt[2];
    cenn_term term = {cenn_plane_f32(&weight, 1, 1, 1), .neighbour = CENN_SIGNAL_STATE};
    const cenn_product times_q = {1, &(cenn_factor){CENN_SIGNAL_STATE, 1}};
    assert_int_equal(cenn_template_add_term(t, &term, &times_q, NULL), CENN_OK);
    weight = 1;
    term.to = 2;
    assert_int_equal(cenn_template_add_term(t, &term, &times_q, NULL), CENN_ERROR_TEMPLATE);
    term.to = 1;
    assert_int_equal(cenn_template_add_term(t, &term, &times_q, NULL), CENN_OK);

    cenn_simulation s = CENN_SIMULATION_INIT;
    const cenn_plane u = cenn_plane_f32(&image, 1, 1, 1), cells = cenn_plane_f32(x, 2, 1, 1),
                     slopes = cenn_plane_f32(dxdt, 2, 1, 1);
    assert_int_equal(cenn_template_simulation(t, CENN_F32, &s), CENN_OK);
    assert_int_equal(cenn_template_initial_state(t, &u, NULL, &cells), CENN_OK);
    assert_int_equal(cenn_system_derivative(&s, &u, &cells, &slopes), CENN_OK);
    assert_near(dxdt[0], -0.75 / 2, 0);
    assert_near(dxdt[1], -0.125 / 4, 0);
    cenn_template_destroy(t);
}

TEST(a_spec_that_no_file_could_hold_is_refused)
{
    const double zeros[4] = {0}, not_finite = NAN;
    const cenn_plane one = cenn_plane_f64(zeros, 1, 1, 1);
    const size_t size = sizeof(cenn_template_spec);
    const cenn_template_spec specs[] = {
        {size, .a = cenn_plane_f64(zeros, 2, 2, 2)},
        {size, .b = cenn_plane_f64(&not_finite, 1, 1, 1)},
        {size, .tau_map = one},
        {size, .layers = &(cenn_template_layer){0}, .layer_count = 1},
        {size, .terms = &(cenn_term){.neighbour = CENN_SIGNAL_STATE}, .term_count = 1},
        {size, .terms = &(cenn_term){.weights = one}, .term_count = 1},
        {size, .terms = &(cenn_term){one, CENN_SIGNAL_STATE, .f = {CENN_FUNCTION_LINES, 2, zeros}},
         .term_count = 1},
        {size, .description = "one\nz 1"},
        {size, .step = -1},
    };
    for (size_t n = 0; n < COUNT(specs); n++) {
        cenn_template *t;
        cenn_template_report report;
        assert_int_equal(cenn_template_create(&specs[n], &t, &report), CENN_ERROR_TEMPLATE);
        assert_true(!t && *report.message);
    }
}

TEST(a_builtin_runs_from_its_own_start)
{
    double image[] = {1, 1, -1, 1}, marker[] = {1, -1, -1, -1}, x[4];
    const cenn_plane u = cenn_plane_f64(image, 1, 4, 4), second = cenn_plane_f64(marker, 1, 4, 4),
                     cells = cenn_plane_f64(x, 1, 4, 4), narrow = cenn_plane_f64(x, 1, 3, 3);
    cenn_template *t;
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.tolerance = 1e-3;
    assert_int_equal(cenn_template_load("RECALL", &t, NULL), CENN_OK);
    assert_int_equal(cenn_template_simulation(t, CENN_F64, &s), CENN_OK);
    assert_near(s.tolerance, 1e-3, 0);
    assert_int_equal(cenn_template_initial_state(t, &u, NULL, &cells), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_template_initial_state(t, &u, &second, &narrow), CENN_ERROR_SHAPE);
    assert_int_equal(cenn_template_initial_state(t, &u, &second, &cells), CENN_OK);
    assert_int_equal(cenn_simulate(&s, &u, &cells, NULL), CENN_OK);
    assert_true(x[0] > 1 && x[1] > 1 && x[2] < -1 && x[3] < -1);
    cenn_template_destroy(t);
}

static void append_name(void *names, const char *name)
{
    const size_t used = strlen(names);
    (void)snprintf((char *)names + used, 64 - used, "%s ", name);
}

TEST(a_library_lists_each_template_once)
{
    static const char text[] = "B_I = 1; w = 2; A_1_Bb = rand(3); b_A = w;";
    char names[64] = "";
    assert_int_equal(cenn_template_list(text, strlen(text), append_name, names, NULL), CENN_OK);
    assert_string_equal(names, "B A_1 ");
    assert_int_equal(cenn_template_list(text, 1, NULL, NULL, NULL), CENN_ERROR_ARGUMENT);
}

TEST(the_reach_counts_terms_steps_and_stages)
{
    cenn_template *t =
        parsed("term u weights 5x1 1 0 0 0 0  term x weights 3x3 0 0 0 0 0 1 0 0 0", NULL);
    cenn_simulation s = CENN_SIMULATION_INIT;
    uint64_t rows, cols;
    assert_int_equal(cenn_template_simulation(t, CENN_F32, &s), CENN_OK);
    assert_int_equal(cenn_simulation_reach(&s, &rows, &cols), CENN_ERROR_ARGUMENT);
    s.method = CENN_METHOD_RK4;
    s.step = 0.1;
    s.time = 0.3;
    assert_int_equal(cenn_simulation_reach(&s, &rows, &cols), CENN_OK);
    assert_int_equal(rows, 2);
    assert_int_equal(cols, 3 * 4);
    s.method = CENN_METHOD_RK45;
    assert_int_equal(cenn_simulation_reach(&s, &rows, &cols), CENN_ERROR_ARGUMENT);
    cenn_template_destroy(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_lists_each_template_once),
        cmocka_unit_test(the_reach_counts_terms_steps_and_stages),
        cmocka_unit_test(every_builtin_reads_back_as_it_is_printed),
        cmocka_unit_test(every_part_survives_printing_and_copying),
        cmocka_unit_test(printing_is_cut_to_fit),
        cmocka_unit_test(faults_come_with_their_line),
        cmocka_unit_test(a_text_that_is_cut_short_is_read_or_refused),
        cmocka_unit_test(a_warning_comes_with_success),
        cmocka_unit_test(files_are_loaded_by_their_path),
        cmocka_unit_test(a_template_is_built_term_by_term),
        cmocka_unit_test(a_spec_that_no_file_could_hold_is_refused),
        cmocka_unit_test(a_builtin_runs_from_its_own_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
