//! The page of `view`, in real Chromium.

use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use headless_chrome::protocol::cdp::{Network, types::Event};
use headless_chrome::{Browser, LaunchOptions, Tab};
use libtest_mimic::{Arguments, Trial};
use pathroll_tests::{Scratch, has_tools};

const NAME: &str = "</script><img src=x onerror=alert(1)>";

fn main() -> std::process::ExitCode {
    let tests =
        [("browser::zoom_search_sort", zoom_search_sort as fn()), ("browser::growth", growth)];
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

struct Page(Arc<Tab>);

impl Page {
    /// Opens what a command writes, and asserts that it makes no error and no request meanwhile.
    fn check(command: &str, check: impl FnOnce(&Self)) {
        let scratch = Scratch::default();
        scratch.write("page.html", scratch.sh(command).ok());
        let url = format!("file://{}", scratch.path("page.html").display());
        let offline = ["--host-resolver-rules=MAP * ~NOTFOUND".as_ref()];
        let options = LaunchOptions {
            sandbox: false,
            window_size: Some((1200, 800)),
            args: offline.into(),
            ..Default::default()
        };
        let browser = Browser::new(options).unwrap();
        let (tab, events) = (browser.new_tab().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let heard = events.clone();
        let listener = move |event: &Event| match event {
            Event::NetworkRequestWillBeSent(request) => {
                heard.lock().unwrap().push(request.params.request.url.clone())
            }
            Event::RuntimeExceptionThrown(_)
            | Event::LogEntryAdded(_)
            | Event::RuntimeConsoleAPICalled(_) => {
                heard.lock().unwrap().push(format!("{event:?}"));
            }
            _ => {}
        };
        tab.enable_log()
            .unwrap()
            .enable_runtime()
            .unwrap()
            .add_event_listener(Arc::new(listener))
            .unwrap();
        tab.call_method(serde_json::from_str::<Network::Enable>("{}").unwrap()).unwrap();
        tab.navigate_to(&url).unwrap().wait_until_navigated().unwrap();
        check(&Self(tab));
        assert_eq!(*events.lock().unwrap(), [url]);
    }

    fn click(&self, selector: &str) {
        self.0.find_element(selector).unwrap().click().unwrap();
    }

    fn press(&self, keys: &[&str]) {
        keys.iter().for_each(|key| _ = self.0.press_key(key).unwrap());
    }

    /// Waits for the elements to have these texts.
    #[track_caller]
    fn shows(&self, selector: &str, expected: &[&str]) {
        let script = format!(
            "[...document.querySelectorAll({selector:?})].map((found) => found.textContent).join('|')"
        );
        let texts = || self.0.evaluate(&script, false).unwrap().value.unwrap();
        (0..100)
            .take_while(|_| texts() != expected.join("|"))
            .for_each(|_| sleep(Duration::from_millis(50)));
        assert_eq!(texts(), expected.join("|"));
    }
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

            page.0.find_element("#measure").unwrap().focus().unwrap();
            page.press(&["ArrowDown"]);
            page.shows("#rows td:nth-child(2)", &["3", "1", "1"]);

            page.press(&["/", "c", ":"]);
            page.shows("#rows a", &["c:two", &format!("c:{NAME}")]);
            page.0.find_element("#rows tr:last-child a").unwrap().focus().unwrap();
            page.press(&["Enter"]);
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
