//! `deps`, and the loop facts that `show` prints.

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use crate::files::{run, scan, scop, statement, with};

fn nest(cells: &[&str]) -> Value {
    scop(&[statement("S[i, j]", "0 <= i, j < n", "[i, j]", cells)])
}

fn row_sums() -> Value {
    let reduction = json!({ "operator": "fadd", "read": 0, "write": 2 });
    with(nest(&["B[i]", "M[i, j]", "=B[i]"]), "/statements/0/reduction", reduction)
}

#[rstest]
#[case::independent(nest(&["B[j]", "=M[i, j]"]), ["parallel", "parallel"])]
#[case::rows(nest(&["M[i - 3, j + 1]", "=M[i, j]"]), ["sequential (distance 3 on M)", "parallel"])]
#[case::reduction(row_sums(), ["parallel", "parallel but for reductions (fadd on B in S)"])]
#[case::indirect(nest(&["=M[i, any]"]), ["parallel", "unknown (an access to M may touch several cells)"])]
#[case::ruled_out(with(nest(&["M[i - 3, j]", "=M[i, j]"]), "/context", "[n] -> { : n <= 3 }"), ["parallel", "parallel"])]
fn loop_facts(#[case] file: Value, #[case] facts: [&str; 2]) {
    run(&["deps"], &[&file]).expect(0, &format!("  S.0: {}\n    S.1: {}\n", facts[0], facts[1]));
    let code = run(&["show"], &[&file]).expect(0, "for").text;
    for (line, fact) in code.lines().filter(|line| line.contains("for (")).zip(facts) {
        assert!(line.ends_with(fact), "{code}");
    }
}

#[test]
fn vectors_give_distances_and_directions() {
    let reply = run(&["deps", "--json"], &[&nest(&["M[i - 3, j + 1]", "=M[i, j]"])]).json();
    let [dependence] = reply["dependences"].as_array().unwrap().as_slice() else {
        panic!("{reply}")
    };
    assert_eq!(dependence["kind"], "RAW");
    assert_eq!(dependence["vectors"], json!([{ "distance": [3, -1], "direction": ["<", ">"] }]));
}

#[rstest]
#[case("value", true, json!([0, 1]))]
#[case("value", false, json!([0, null]))]
#[case("memory", true, json!([0, null]))]
fn only_a_certain_write_hides_earlier_ones(
    #[case] analysis: &str,
    #[case] must: bool,
    #[case] distance: Value,
) {
    let file = with(row_sums(), "/statements/0/accesses/2/must", must);
    let reply = run(&["deps", "--json", "--analysis", analysis], &[&file]).json();
    let dependences = reply["dependences"].as_array().unwrap();
    assert_eq!(dependences.len(), 3);
    for dependence in dependences {
        assert_eq!(dependence["vectors"][0]["distance"], distance);
        assert_eq!(dependence["reduction"], true);
    }
}

#[test]
fn a_spent_budget_never_makes_a_loop_parallel() {
    let mut has_unknown_loops = false;
    for budget in (1..40).map(|step| (step * 200).to_string()) {
        let outcome = run(&["deps", "--dependences-budget", &budget], &[&scan()]);
        assert!(
            !outcome.text.contains("parallel") && !outcome.text.contains("none"),
            "{}",
            outcome.text
        );
        has_unknown_loops |= outcome.status == 3 && outcome.text.contains("S.0: unknown");
    }
    assert!(has_unknown_loops);
}

#[test]
fn dot_has_an_edge_for_each_dependence() {
    let edge = r#""S" -> "S" [label="RAW on signal\ndistance (1), direction (<)"];"#;
    run(&["deps", "--format", "dot"], &[&scan()]).expect(0, edge);
}

#[test]
fn discopop_keeps_known_file_ids_and_adds_new_ones() {
    let folder = tempfile::tempdir().unwrap();
    let mapping = folder.path().join("FileMapping.txt");
    fs::write(&mapping, "1\t/src/main.c\r\n4\t/src/b.c").unwrap();
    let [a, b] = ["/src/a.c", "/src/b.c"].map(|file| with(scan(), "/statements/0/file", file));
    let arguments = ["deps", "--format", "discopop", "--file-mapping", mapping.to_str().unwrap()];
    let text = run(&arguments, &[&a, &b]).text;
    assert_eq!(text, "4:7 NOM  RAW 4:7|signal\n5:7 NOM  RAW 5:7|signal\n");
    assert!(fs::read_to_string(&mapping).unwrap().ends_with("/src/b.c\n5\t/src/a.c\n"));
    let start = statement("Start[]", "true", "[-1]", &["=A[0]"]);
    run(&arguments, &[&with(b, "/statements/-", start)]).expect(0, "Start has no line");
    run(&arguments, &[&row_sums()]).expect(2, "S has no `file` and `line`");
}

#[test]
fn two_source_files_keep_their_lines_and_names() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().canonicalize().unwrap().join(name).display().to_string();
    let blur = "void blur(int n, double *signal, double *smooth) {
        for (int i = 2; i < n; i++) {
            smooth[i] = signal[i - 2] * 0.5;
            signal[i] = smooth[i - 2] + 1;
        }
    }";
    let columns = "\n\nvoid columns(int n, double table[n][n]) {
        for (int i = 1; i < n; i++)
            for (int j = 0; j < n; j++)
                table[i][j] += table[i - 1][j];
    }";
    let [first, second, mapping] = ["blur.c", "columns.c", "FileMapping.txt"].map(path);
    fs::write(&first, blur).unwrap();
    fs::write(&second, columns).unwrap();
    let outcome =
        run(&["deps", "--format", "discopop", "--file-mapping", &mapping, &first, &second], &[]);
    assert_eq!(
        outcome.text,
        "1:3 NOM  RAW 1:4|signal\n1:4 NOM  RAW 1:3|smooth\n2:6 NOM  RAW 2:6|table\n"
    );
    assert_eq!(fs::read_to_string(mapping).unwrap(), format!("1\t{first}\n2\t{second}\n"));
}

#[test]
fn a_fortran_source_is_exported_first() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("columns.F90").display().to_string();
    let columns = "subroutine columns(n, table)
        integer :: n, i, j
        real(8) :: table(n, n)
        do j = 3, n
            do i = 1, n
                table(i, j) = table(i, j) + table(i, j - 2)
            end do
        end do
    end";
    fs::write(&source, columns).unwrap();
    let text = run(&["deps", &source], &[]).text;
    assert!(text.contains("S0.0: sequential (distance 2 on "), "{text}");
    assert!(text.contains("S0.1: parallel"), "{text}");
}
