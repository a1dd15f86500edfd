//! Drives headless Chromium through the DevTools protocol, on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// Only a browser that has hung takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// Chromium reads from descriptor 3 and writes to 4. It refuses to run as root in its sandbox.
const LAUNCH: &str = r#"
    [ "$(id -u)" = 0 ] && set -- --no-sandbox "$@"
    browser=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome)}
    exec "$browser" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// A browser with one tab. `CHROMIUM` names the program, if it is not on `PATH`.
pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    events: Vec<Value>,
    tab: Option<Value>,
    last_id: u64,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut process = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, messages)) = (process.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let texts = BufReader::new(output).split(0).map_while(Result::ok);
            let mut parsed = texts.map_while(|text| serde_json::from_slice(&text).ok());
            parsed.try_for_each(|message| sender.send(message))
        });
        let mut browser = Self {
            process,
            messages,
            events: Vec::new(),
            tab: None,
            last_id: 0,
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let target = json!({"targetId": target["targetId"], "flatten": true});
        browser.tab = Some(browser.call("Target.attachToTarget", target)["sessionId"].take());
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call(
            "Emulation.setFocusEmulationEnabled",
            json!({"enabled": true}),
        );
        browser.resize(1240, 900);
        browser
    }

    /// Sends one command of the protocol, and returns its result.
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(tab) = &self.tab {
            command["sessionId"] = tab.clone();
        }
        // If the browser is gone, the missing answer says so.
        _ = self
            .process
            .stdin
            .as_ref()
            .unwrap()
            .write_all(format!("{command}\0").as_bytes());
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{command}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE);
        message.expect("Chromium does not answer; scripts/setup.sh installs it")
    }

    /// Returns when the page has been loaded and drawn.
    pub fn open(&mut self, file: &Path) {
        self.events.clear();
        let url = format!("file://{}", file.display());
        self.call("Page.navigate", json!({"url": url}));
        while self.events_of("Page.loadEventFired").next().is_none() {
            self.events.push(self.receive());
        }
        self.settle();
    }

    /// Waits for the frame in which a change of size is seen, and for the one that draws it.
    fn settle(&mut self) {
        for _ in 0..3 {
            self.evaluate("new Promise(requestAnimationFrame)");
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
        self.settle();
    }

    /// The value of a JavaScript expression, or of the promise that it gives.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let request =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut result = self.call("Runtime.evaluate", request);
        assert!(
            result["exceptionDetails"].is_null(),
            "{expression}: {result}"
        );
        result["result"]["value"].take()
    }

    /// The text of each element that the selector matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let selector = Value::from(selector);
        let texts =
            format!("[...document.querySelectorAll({selector})].map(own => own.textContent)");
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    /// Clicks with the mouse on the first element that matches the selector and holds the text.
    pub fn click(&mut self, selector: &str, text: &str) {
        let (selector, text) = (Value::from(selector), Value::from(text));
        let place = self.evaluate(&format!(
            "{{ const all = [...document.querySelectorAll({selector})];
                const own = all.find(own => own.textContent.includes({text}));
                own.scrollIntoView({{block: 'center'}});
                const box = own.getClientRects()[0];
                [box.x + 4, box.y + 4] }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses a key, by the name that the DOM has for it.
    pub fn press(&mut self, key: &str) {
        let text = match key {
            "Enter" => "\r",
            _ if key.chars().count() == 1 => key,
            _ => "",
        };
        let down = json!({"type": "keyDown", "key": key, "text": text});
        self.call("Input.dispatchKeyEvent", down);
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyUp", "key": key}),
        );
    }

    fn events_of(&self, method: &str) -> impl Iterator<Item = &Value> {
        let events = self
            .events
            .iter()
            .filter(move |own| own["method"] == method);
        events.map(|event| &event["params"])
    }

    /// Since the page was opened: its exceptions, its messages, and its requests for anything else.
    pub fn complaints(&mut self) -> Vec<String> {
        self.settle();
        let messages = [
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
        ];
        let messages = messages.into_iter().flat_map(|own| self.events_of(own));
        let requests = self.events_of("Network.requestWillBeSent").skip(1);
        messages.chain(requests).map(Value::to_string).collect()
    }
}

impl Drop for Browser {
    /// Chromium quits when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        if !matches!(self.process.wait_timeout(PATIENCE), Ok(Some(_))) {
            _ = self.process.kill();
        }
    }
}
