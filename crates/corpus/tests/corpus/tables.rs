use crate::assert_fails_with;
use crate::formats::{learnt, read_named};

#[track_caller]
fn assert_reads(name: &str, table: &str, options: &str) {
    let corpus = read_named(name, table, options).unwrap_or_else(|error| panic!("{table:?}: {error}"));
    assert_eq!(learnt(&corpus), ["Hi, Bo. > Hello. []", "Tea? > Please. []"], "{table:?}");
}

#[test]
fn tables_as_people_save_them_read_alike() {
    for table in [
        "\"Hi, Bo.\",Hello.\nTea?,Please.",
        "Hi, Bo.;Hello.\r\nTea?;Please.\r\n",
        "My chats,\n\n QUESTION ,Answer\n\"Hi, Bo.\",Hello.\n,\nTea?,Please.\n",
        "sep=;\rreply;utterance\rHello.;Hi, Bo.\rPlease.;Tea?\r",
        ",発話,応答\n0,\"Hi, Bo.\",Hello.\n,発話,応答\n1,Tea?,Please.\n",
        "Conversation ID,Speaker,Text\n1,A,\"Hi, Bo.\"\n,B,Hello.\n2.0,A,Tea?\n2,B,Please.\n",
        "1,A,\"Hi, Bo.\"\n1,B,Hello.\n2,A,Tea?\n2,B,Please.\n",
    ] {
        assert_reads("chat.csv", table, "");
    }
    assert_reads("chat.csv", "user,text,reply\nu1,\"Hi, Bo.\",Hello.\nu2,Tea?,Please.\n", "");
    assert_reads("chat.txt", "Hi, Bo.\tHello.\nTea?\tPlease.\n", "");
    assert_reads("chat.tsv", "\"Q\"\t\"A\"\n\"Hi, Bo.\"\t\"Hello.\"\n\"Tea?\"\t\"Please.\"\n", "");
    assert_reads("chat.dat", "Hi, Bo.\tHello.\nTea?\tPlease.\n", "format = 'tsv'");
}

#[test]
fn columns_are_named_by_header_or_number() {
    let rows = "7\tHello.\tHi, Bo.\n8\tPlease.\tTea?\n";
    assert_reads("chat.tsv", rows, "columns = { utterance = '3', reply = '2' }");
    assert_reads(
        "chat.tsv",
        &format!("n\tShop\tGuest\n{rows}"),
        "columns = { utterance = 'guest', reply = 'shop' }",
    );
    assert_reads("chat.tsv", &format!("n\tReply\tGuest\n{rows}"), "columns = { utterance = '3' }");
    assert_fails_with(
        read_named("chat.tsv", rows, "columns = { utterance = 'x', reply = 'y' }"),
        "utterance=x,reply=y",
    );
}

#[test]
fn a_quote_mark_is_text_in_tsv_and_may_span_lines_in_csv() {
    let tsv = read_named("chat.tsv", "\"Hi\tHello.\nTea?\t\"No\" then\"\n", "").unwrap();
    assert_eq!(learnt(&tsv), ["\"Hi > Hello. []", "Tea? > \"No\" then\" []"]);
    let csv = read_named("chat.csv", "q,a\r\n\"One\r\n\r\n\"\"two\"\"\",three\r\n", "").unwrap();
    assert_eq!(learnt(&csv), ["One\n\n\"two\" > three []"]);
}

#[test]
fn a_tsv_that_a_spreadsheet_quoted_is_pointed_out() {
    let table = "\"Say \"\"hi\"\"\"\tHi.\n";
    assert_eq!(read_named("chat.tsv", table, "").unwrap().report().quoted_tsv_cells, 1);
    assert_eq!(learnt(&read_named("chat.tsv", table, "format = 'csv'").unwrap()), ["Say \"hi\" > Hi. []"]);
}

#[test]
fn a_tsv_whose_quoted_cell_holds_a_line_break_is_refused() {
    for (table, line) in [("q\ta\nHi\t\"Hello,\nyou.\"\n", 3), ("q\ta\n\"Hi,\nyou.\"\tHello\n", 2)] {
        assert_fails_with(read_named("chat.tsv", table, ""), &format!(":{line}: a quoted cell runs over"));
        assert_eq!(read_named("chat.tsv", table, "format = 'csv'").unwrap().pairs(), 1);
    }
}

#[test]
fn a_missing_header_or_conversation_column_is_pointed_out() {
    let report = |table| read_named("chat.csv", table, "").unwrap().report().clone();
    assert_eq!(report("Guest,Host\nHi,Hello\n").headerless_tables, 1);
    assert_eq!(report("case,speaker,text\n1,A,Hi\n1,B,Hello\n").undivided_logs, 1);
    let clear = report("ticket_id,speaker,text\n1,A,Hi\n1,B,Hello\n");
    assert_eq!((clear.headerless_tables, clear.undivided_logs), (0, 0));
}

#[test]
fn a_doubtful_table_is_refused_with_its_line() {
    let causes = [
        ("q,a\nHi, Bo.,Hello.\n", ":2: this row has 3 cells"),
        ("q,a\nx,y\nHi,\"Hello\nTea?,Please\n", ":3: a cell of this row opens with a quote mark"),
        ("q,a\nHi,\"Hello\nTea?,\"Please\n", ":2: a cell of this row opens with a quote mark"),
        ("guest,reply\nHi,Hello\n", ":1: the header"),
        ("q,a,A\nHi,Hello,Hey\n", ":1: two columns"),
        ("Ann,Hi\nBo,Hello\nAnn,Tea?\nBo,Please\n", ":1: there is no known header"),
        ("1,Hi,Hello\n2,Tea?,Please\n", ":1: there is no known header"),
        ("Hi\nHello\n", ":1: a table needs at least two columns"),
    ];
    for (table, cause) in causes {
        assert_fails_with(read_named("chat.csv", table, ""), cause);
    }
}

#[test]
fn skipped_rows_and_columns_are_counted() {
    let corpus = read_named("chat.csv", "Title\n\nq,a,mood\nHi,Hello,glad\n,,\nTea?,,\n", "").unwrap();
    let report = corpus.report();
    assert_eq!((report.title_rows, report.blank_lines, report.short_dialogues), (1, 2, 1));
    assert_eq!((report.ignored_keys["mood"], report.layouts["utterance = q, reply = a"]), (1, 2));
}
