//! A page that is open in Chromium.

use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use headless_chrome::protocol::cdp::Emulation::SetDeviceMetricsOverride;
use headless_chrome::protocol::cdp::{Network, types::Event};
use headless_chrome::{Browser, LaunchOptions, Tab};
use pathroll_tests::Scratch;
use serde_json::{Value, json};

pub struct Page {
    tab: Arc<Tab>,
    url: String,
}

impl Page {
    /// Opens what a command writes, and asserts that it makes no error and no other request meanwhile.
    pub fn check(command: &str, check: impl FnOnce(&Self)) {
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
        check(&Self { tab, url: url.clone() });
        let mut events = events.lock().unwrap().clone();
        events.retain(|event| !event.starts_with("data:") && *event != url);
        assert_eq!(events, [""; 0]);
    }

    pub fn click(&self, selector: &str) {
        self.tab.find_element(selector).unwrap().click().unwrap();
    }

    pub fn press(&self, keys: &[&str]) {
        keys.iter().for_each(|key| _ = self.tab.press_key(key).unwrap());
    }

    pub fn run(&self, script: &str) -> Option<Value> {
        self.tab.evaluate(script, true).ok()?.value
    }

    /// Loads the page anew, as from a link with this fragment.
    pub fn open(&self, fragment: &str) {
        self.leave();
        self.tab
            .navigate_to(&format!("{}{fragment}", self.url))
            .unwrap()
            .wait_until_navigated()
            .unwrap();
    }

    pub fn leave(&self) {
        self.tab.navigate_to("data:text/html,elsewhere").unwrap().wait_until_navigated().unwrap();
    }

    pub fn type_in(&self, text: &str) {
        self.tab.send_character(text).unwrap();
    }

    pub fn set_width(&self, width: u32) {
        let screen =
            json!({"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false});
        self.tab
            .call_method(serde_json::from_value::<SetDeviceMetricsOverride>(screen).unwrap())
            .unwrap();
    }

    /// Waits for a script to have this value.
    #[track_caller]
    pub fn gives(&self, script: &str, expected: impl Into<Value>) {
        let expected = Some(expected.into());
        (0..100)
            .take_while(|_| self.run(script) != expected)
            .for_each(|_| sleep(Duration::from_millis(50)));
        assert_eq!(self.run(script), expected, "{script}");
    }

    /// Waits for the elements to have these texts.
    #[track_caller]
    pub fn shows(&self, selector: &str, expected: &[&str]) {
        let texts =
            format!("[...document.querySelectorAll({selector:?})].map((it) => it.textContent)");
        self.gives(&format!("{texts}.join('|')"), expected.join("|"));
    }
}
