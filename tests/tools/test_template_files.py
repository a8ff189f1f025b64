import pytest

A = [[0, 0.5, 0], [1, 3, -1], [0, 0.25, 0]]
B = [[0, 0, 0], [0, 4, 0], [0, 0, 0]]
TAPS_A, TAPS_B = "0 .5 0\n1 3 -1\n0 0.25 0\n", "0 0 0\n0 4 0\n0 0 0\n"
CANDY = f"neighborhood: 1\nfeedback:\n{TAPS_A}control:\n{TAPS_B}current: -1\n"
CNNSIM = f"A\n{TAPS_A}B\n{TAPS_B}Z -1\n"


@pytest.fixture
def read(cenn, tmp_path):
    def explain(text):
        (tmp_path / "t").write_bytes(text.encode("latin-1"))
        return cenn.json("templates", tmp_path / "t")

    return explain


@pytest.mark.parametrize(
    "text",
    [
        CANDY,
        CANDY.upper().replace(":", "").replace(" ", "\t").replace("\n", "\r\n") + "\x1a",
        "\xef\xbb\xbf% caf\xe9: delay 2\ncomment: a loop of 3\n" + CANDY.replace("\n", " % 7\n\n"),
        f"current:-1 control {TAPS_B} feedback {TAPS_A} Neighborhood 1",
        CANDY.replace("neighborhood: 1", ""),
        CANDY + "\x1a junk",
        CNNSIM,
        " ".join(CNNSIM.lower().split()) + " C Constant 0",
    ],
    ids=range(8),
)
def test_saved_forms_agree(read, text):
    template = read(text)
    assert [template[key] for key in ("A", "B", "z", "state", "boundary")] == [A, B, -1, 0, 0]


def test_missing_parts_are_zero_and_radii_go_past_one(read):
    template = read("neighborhood 3 control" + " 1" * 49)
    assert (template["A"], template["B"], template["z"]) == ([[0] * 7] * 7, [[1] * 7] * 7, 0)


@pytest.mark.parametrize(
    "text, state, boundary",
    [
        ("%Setting: Input:P, IniState:1, Boundary:Fixed(-1)\n" + CANDY, 1, -1),
        (CANDY + "% setting: Input:P, IniState:P, Boundary:ZeroFlux", "image", "zero-flux"),
        (CANDY + "%Setting: Input:0, IniState:P, Boundary:Periodic", "image", "periodic"),
        (CANDY + "%Setting: Input:P1, IniState:P2, Boundary:Fixed(0)", "second image", 0),
        (CNNSIM + "C Constant -1", 0, -1),
        ("C ZeroFlux " + CNNSIM, 0, "zero-flux"),
        (CNNSIM + "Boundary Periodic", 0, "periodic"),
    ],
    ids=range(7),
)
def test_state_and_boundary_come_from_the_file(read, text, state, boundary):
    template = read(text)
    assert (template["state"], template["boundary"]) == (state, boundary)


def test_a_file_runs_like_the_built_in_template(cenn, tmp_path):
    (tmp_path / "in.pbm").write_text("P1 5 3\n1 1 1 1 1\n1 0 1 0 0\n1 1 1 1 1\n")
    (tmp_path / "t.tem").write_text(
        "%Setting: Input:P, IniState:1, Boundary:Fixed(-1)\n"
        f"feedback 0 1 0 1 3 1 0 1 0 control {TAPS_B} current -1"
    )
    cenn("run", "t.tem", "in.pbm", "-o", "out.pbm", cwd=tmp_path)
    assert (tmp_path / "out.pbm").read_bytes() == b"P4\n5 3\n\xf8\xe0\xf8"


UNSUPPORTED = ["new template", "label", "loop"]


@pytest.mark.parametrize(
    "text, message",
    [(f"current 1\n{name.upper()}: 2", f"t:2: '{name}' is not supported") for name in UNSUPPORTED]
    + [
        (CANDY + "feedback from 1", "t:11: feedback (A) needs 9 numbers, not 0"),
        (CANDY + "current 2", "t:11: 'current' was already given on line 10"),
        (CANDY.replace("3 -1", "3"), "t:2: feedback (A) needs 9 numbers, not 8"),
        (CANDY.replace("0.25", "0,25"), "t:5: '0,25' is neither"),
        (CANDY.replace("hood: 1", "hood: 8"), "t:1: the neighborhood"),
        (CNNSIM + "C Constant", "t:10: boundary needs one value"),
        (CNNSIM + "C" + " Periodic" * 300, "t:10"),
        ("Z nan", "t:1: 'nan'"),
        ("1 2 3", "follows no keyword"),
        ("A" + " 1" * 300, "limit"),
        ("% nothing\n", "no template"),
        ("\n" * 2**21, "limit of 1 MiB"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_are_named_with_their_line(cenn, tmp_path, text, message):
    (tmp_path / "t").write_text(text)
    assert message.lower() in cenn.refuses("templates", "t", cwd=tmp_path).lower()


def test_what_is_printed_of_a_template_reads_back(cenn, read, tmp_path):
    def values(template):
        return {key: template[key] for key in ("A", "B", "z", "state", "boundary", "time")}

    for template in cenn.json("templates")["templates"]:
        text = cenn("templates", template["name"]).stdout
        assert values(read(text)) == values(template)
    tiny = read("neighborhood 0 A 1e-30 B -3 state 0.5 boundary periodic time 2.5")
    cenn("templates", tmp_path / "t", "-o", tmp_path / "copy.tem")
    assert values(cenn.json("templates", tmp_path / "copy.tem")) == values(tiny)
    assert list(values(tiny).values()) == [[[1e-30]], [[-3]], 0, 0.5, "periodic", 2.5]


@pytest.mark.parametrize(
    "line, message",
    [("time 0", "above 0"), ("state input 1", "one value"), ("state", "one value")],
)
def test_bad_run_settings_name_their_line(cenn, tmp_path, line, message):
    (tmp_path / "t").write_text(f"z 1\n{line}\n")
    error = cenn.refuses("templates", "t", cwd=tmp_path)
    assert "t:2:" in error and message in error


def test_maps_may_make_a_file_larger_than_the_limit(read):
    taus = read("tau-map 300x300" + " 1.00000000000001" * 90000)["layers"][0]["tau_map"]
    assert len(taus) == len(taus[-1]) == 300
