//! The page of `view`, in real Chromium.

mod page;

use libtest_mimic::{Arguments, Trial};
use pathroll_tests::has_tools;

use page::Page;

const NAME: &str = "</script><img src=x onerror=alert(1)>";

macro_rules! tests {
    ($($test:ident),*) => { [$((concat!("browser::", stringify!($test)), $test as fn())),*] };
}

fn main() -> std::process::ExitCode {
    let tests = tests![
        zoom_search_sort,
        growth,
        links_last,
        folded_children,
        narrow_window,
        names_from_the_right,
        focus_and_scrolling,
        search_by_name,
        ledger,
        small_things,
        measures_and_colours,
        trends,
        exports
    ];
    let can_run = has_tools(&["chromium"]);
    let trial = |(name, test): (&str, fn())| {
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(!can_run)
    };
    libtest_mimic::run(&Arguments::from_args(), tests.map(trial).into()).exit_code()
}

fn zoom_search_sort() {
    let records =
        format!("9007199254740992,a\n9007199254740993,b:big\n1,c:{NAME}\n2,c:two\n3,c:two\n");
    let view = "pathroll-reducer view --separator : --format html";
    Page::check(
        &format!(
            "printf '{records}' | run-local.sh --sum 1 --count --separator : --output-header | {view}"
        ),
        |page| {
            page.shows(
                "#rows td:nth-child(2)",
                &["9,007,199,254,740,993", "9,007,199,254,740,992", "6"],
            );
            page.click("#sort-name");
            page.shows("#rows a", &["a", "b", "c"]);
            page.click("#sort-total");
            page.shows("#rows a", &["b", "a", "c"]);

            page.click("#chart a[title^='b:big']");
            page.shows("#crumbs a", &[":", "b", "big"]);
            page.press(&["Escape"]);
            page.shows("#crumbs a", &[":", "b"]);
            page.click("#crumbs a");
            page.shows("#rows a", &["b", "a", "c"]);

            page.run("byId('measure').focus()");
            page.press(&["ArrowDown"]);
            page.shows("#rows td:nth-child(2)", &["3", "1", "1"]);

            page.press(&["/", "c", ":"]);
            page.shows("#rows a", &["c:two", &format!("c:{NAME}")]);
            page.press(&["ArrowDown", "ArrowDown", "Enter"]);
            page.shows("#crumbs a", &[":", "c", NAME]);
        },
    );
}

fn growth() {
    let old = "printf '5,/gone\n4,/same\n10,/grown\n' | run-local.sh --sum 1 > old";
    let new = "printf '1,/new\n4,/same\n12,/grown\n' | run-local.sh --sum 1";
    Page::check(
        &format!("{old}; {new} | pathroll-reducer view --baseline old --format html"),
        |page| {
            page.shows("#rows a", &["gone", "grown", "new"]);
            page.shows("#rows td:nth-child(4)", &["-5", "+2", "+1"]);
            page.shows("#rows td:nth-child(5)", &["gone", "+20.0%", "new"]);
        },
    );
}

const FOCUS: &str = "document.activeElement.textContent";

/// Checks the page of some records `size,path`, with measures of bytes and count.
fn check_listing(records: &str, options: &str, check: impl FnOnce(&Page)) {
    let job = "pathroll --no-header --sum 1 --as bytes --unit bytes --count --format html";
    Page::check(&format!("printf -- '{records}' | {job} {options}"), check);
}

fn links_last() {
    check_listing(r"9,/a/x\n1,/a/y\n1,/a/y\n5,/b\n", "", |page| {
        page.click("#rows a");
        page.shows("#rows a", &["x", "y"]);
        page.run("byId('measure').focus()");
        page.press(&["ArrowDown"]);
        page.click("#sort-name");
        page.click("#sort-name");
        let link = "#path=/a&measure=count&sort=name";
        page.gives("location.hash", link);
        let shows_counts = || {
            page.shows("#rows td:nth-child(2)", &["2", "1"]);
            page.gives("byId('measure').value", "count");
        };
        page.leave();
        page.run("history.back()");
        shows_counts();
        page.open(link);
        shows_counts();

        page.open("#path=/a/gone/deep&measure=files");
        page.shows("#note", &["/a/gone/deep is not on this page. files is not on this page."]);
        page.shows("#crumbs a", &["/", "a"]);
        page.open("#2");
        page.shows("#crumbs a", &["/"]);
        page.gives("byId('note').textContent.includes('by its number')", true);
    });
}

fn folded_children() {
    check_listing(r"1,/a\n2,/a/b/c\n4,/a/d\n", "--max-depth 1", |page| {
        page.click("#rows a");
        page.shows("#rows td:nth-child(-n+2)", &["(others)", "6 B"]);
    });
    let view = "pathroll view --format html --min-percent 30";
    Page::check(&format!("printf '%s\\n' /a/{{1..9}} | pathroll | {view}"), |page| {
        page.click("#rows a");
        page.shows("#rows td:nth-child(-n+2)", &["(others)", "9"]);
    });
}

fn narrow_window() {
    let job = "pathroll --preset hdfs-oiv";
    let old = format!("head -n -2 examples/fsimage.tsv | {job} -o old");
    let new = format!("{job} examples/fsimage.tsv | pathroll view --baseline old --format html");
    Page::check(&format!("{old}; {new}"), |page| {
        page.set_width(390);
        let boxes =
            "[...document.querySelectorAll('body *')].map((it) => it.getBoundingClientRect())";
        page.gives(&format!("{boxes}.every((it) => it.right <= 390)"), true);
        page.gives("document.querySelector('#rows a').getClientRects().length", 1);
        page.gives("document.querySelector('[data-label=Growth]').offsetWidth > 0", true);
    });
}

fn names_from_the_right() {
    check_listing(r"1,/אב/גד/مجلد\n", "", |page| {
        page.open("#path=/אב/גד/مجلد");
        let lefts = "[...byId('crumbs').children].map((it) => it.offsetLeft)";
        page.gives(
            &format!("{lefts}.filter((left, at, all) => !at || left > all[at - 1]).length"),
            4,
        );
        page.gives(
            "document.title.startsWith('\u{2068}\u{2069}/\u{2068}אב\u{2069}/\u{2068}גד')",
            true,
        );
    });
}

fn focus_and_scrolling() {
    let records = "for n in $(seq 300); do printf \"$n,/d$n/%s\\n\" {1..30}; done";
    Page::check(&format!("{records} | pathroll --sum 1 --format html"), |page| {
        page.gives(FOCUS, "d300");
        page.click("#more");
        page.click("#rows tr:nth-child(250) a");
        page.shows("#crumbs a", &["/", "d51"]);
        page.gives("scrollY", 0);
        page.gives(FOCUS, "1");
        page.press(&["Escape"]);
        page.gives(FOCUS, "d51");
        page.gives("scrollY > 1000", true);

        page.run("byId('search').focus()");
        page.press(&["Tab"; 7]);
        page.gives("document.activeElement.closest('table') !== null", true);

        // The second click of a double click lands on the first row of the new folder.
        let second_click = "document.querySelector('#rows a').dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true, cancelable: true}))";
        page.gives(second_click, false);
        page.shows("#crumbs a", &["/"]);
    });
}

fn search_by_name() {
    check_listing(
        "9,/lib/jvm-tools/a\\n1,/lib/jvm/b\\n1,/caf\u{e9}\\n2,/x/cafe\u{301}\\n",
        "",
        |page| {
            page.press(&["/"]);
            page.type_in(" JVM ");
            page.shows("#rows a", &["/lib/jvm", "/lib/jvm-tools"]);
            page.press(&["Enter"]);
            page.shows("#crumbs a", &["/", "lib", "jvm"]);
            page.run("history.back()");
            page.gives("byId('search').value", " JVM ");
            page.shows("#rows a", &["/lib/jvm", "/lib/jvm-tools"]);
            for query in ["caf\u{e9}", "cafe\u{301}"] {
                page.press(&["Escape", "/"]);
                page.type_in(query);
                page.shows("#rows a", &["/x/cafe\u{301}", "/caf\u{e9}"]);
            }
            page.press(&["ArrowDown"]);
            page.gives(FOCUS, "/x/cafe\u{301}");
        },
    );
}

fn ledger() {
    Page::check(
        r"printf '900,/a/in\n-900.50,/a/out\n5,/b\n' | pathroll --sum 1 --format html",
        |page| {
            page.gives(
                "byId('legend').textContent.startsWith('Width is the gross movement')",
                true,
            );
        },
    );
}

fn small_things() {
    check_listing(r"1048575,a//b\n", "--keep-empty", |page| {
        page.shows("#summary", &["bytes: total 1.0 MiB, self 0 B"]);
        page.click("#sizes");
        page.shows("#summary", &["bytes: total 1,048,575, self 0"]);
        page.click("#rows a");
        page.shows("#rows a", &["(empty)"]);
    });
    let old = r"printf '1000000,/a\n5,/b/x\n5,/b/y\n' | pathroll --sum 1 -o old";
    let new = r"printf '999999,/a\n6,/b/x\n4,/b/y\n' | pathroll --sum 1";
    let view = "pathroll view --baseline old --format html";
    Page::check(&format!("{old}; {new} | {view}"), |page| {
        page.shows("#rows td:nth-child(5)", &["0.0%", "0.0%"]);
        page.gives(
            "document.querySelector(`#chart a[title^='/b\\\\a ']`).style.background",
            "var(--grey)",
        );
    });
    Page::check(&format!("{old}; {view} old"), |page| {
        page.shows("#folded", &["None of the 5 nodes has changed."]);
    });
}

fn measures_and_colours() {
    let input = "touch -d '2024-03-04 05:06 UTC' examples/fsimage.tsv";
    let job = "pathroll --preset hdfs-oiv --measure bytes --max-depth 2 --heading '<b>Usage' --format html";
    Page::check(&format!("{input}; {job} examples/fsimage.tsv"), |page| {
        let command = "pathroll --max-depth 2 --preset hdfs-oiv examples/fsimage.tsv";
        page.shows("header *", &["<b>Usage", "Data last changed 2024-03-04 05:06 UTC", command]);
        page.shows(
            "#rows tr:first-child td[data-label]",
            &["1.1 GiB", "0 B", "95.8%", "4", "3", "3.4 GiB", "1", "0 B", "2024-03-03 11:30"],
        );
        page.open("#colour=small_files");
        page.shows(
            "#legend",
            &["Width is bytes. Colour is small_files as a share of files: 0.0%50.0%"],
        );
        let colour =
            "document.querySelector(`#chart a[title^='/warehouse/users']`).style.background";
        page.gives(&format!("{colour}.includes('--high) 100%')"), true);
    });
}

fn trends() {
    let records = r"2024-01-03,/a,9\n2024-01-01,/a,3\n2024-01-02,/b,1\n";
    Page::check(
        &format!("printf '{records}' | pathroll --sum 3 --group-by 'day(1)' --format html"),
        |page| {
            page.shows("#rows a", &["2024-01-01 /", "2024-01-02 /", "2024-01-03 /"]);
            page.click("#rows tr:last-child a");
            page.shows("#rows a", &["a"]);
            let points = "document.querySelector('.trend path').getAttribute('d').match(/[\\d.]+/g).map(Math.round)";
            page.gives(&format!("{points}.join(' ')"), "0 11 0 40 16 0 80 0 0");
            page.gives("location.hash", "#group=2024-01-03&path=/&measure=sum_3");
        },
    );
}

fn exports() {
    check_listing(r#"9007199254740993,=a:"x\n1,=a:y\n"#, "--separator : --quoting none", |page| {
        // Only the test's stand-ins can see what leaves the page.
        page.run("navigator.clipboard.writeText = async (text) => window.copied = text");
        page.run("URL.createObjectURL = (blob) => (blob.text().then((text) => window.saved = text), 'data:,')");
        page.click("#rows a");
        page.shows("#crumbs a", &[":", "=a"]);
        page.click("#copy");
        page.gives("window.copied", "=a");
        page.click("#save");
        let lines = [
            r#""path","bytes","Self","Share","count""#,
            r#""'=a:""x",9007199254740993,9007199254740993,1.000000,1"#,
            r#""'=a:y",1,1,0.000000,1"#,
        ];
        page.gives("window.saved", lines.join("\n") + "\n");
    });
}
