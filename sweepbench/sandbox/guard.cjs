// Keeps the evidence that a task's JavaScript tests ran to their end and passed, as guard.py does.
const fs = require("fs");
const path = require("path");

const root = path.dirname(__dirname);
const files = JSON.parse(fs.readFileSync(path.join(__dirname, "files.json"), "utf8"));
const name = path.relative(root, path.resolve(process.argv[1] ?? ""));
const note = (folder) => path.join(__dirname, folder, name.replaceAll("/", "%").slice(-200));

// `node --test` only starts a process for each file.
const isRunner = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
if (files.tests.includes(name) && !isRunner && !fs.existsSync(note("passed"))) {
  fs.writeFileSync(note("unfinished"), `${name} did not pass to its end.\n`);
  const exit = process.exit;
  let endedEarly = false;
  process.exit = (code) => {
    const callers = new Error().stack.split(root + "/").slice(1).map((rest) => rest.split(":")[0]);
    endedEarly = callers.some((file) => !/^\.sweepbench\//.test(file) && !files.protected.includes(file));
    exit(code);
  };
  // It follows every listener for "exit", since a test runner sets the exit code in one.
  const judge = (code) => {
    if (!endedEarly && !(process.exitCode ?? code)) {
      fs.writeFileSync(note("passed"), "");
      fs.rmSync(note("unfinished"), { force: true });
    }
  };
  const emit = process.emit;
  process.emit = function (event, ...rest) {
    const result = emit.call(this, event, ...rest);
    if (event === "exit") judge(rest[0]);
    return result;
  };
}
