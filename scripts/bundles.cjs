// Runs the bundlers for scripts/bundles.py, in a folder that has entry.js and node_modules.
//
// node bundles.cjs BUNDLER TARGET OUT [minify] [esm]    also writes OUT.json: the modules that went in
// node bundles.cjs alone TARGET OUT               each installed package without others, minified and as it is

const fs = require("fs");
const path = require("path");

const [bundler, target, out, ...flags] = process.argv.slice(2);
const [minify, esm] = ["minify", "esm"].map((flag) => flags.includes(flag));
// An ES module has no `require` for the CommonJS packages in it.
const loader = 'import { createRequire } from "module"; const require = createRequire(import.meta.url);';
const production = { "process.env.NODE_ENV": '"production"' };
const entry = path.resolve("entry.js");

const bundlers = {
  async esbuild() {
    const { metafile } = await require("esbuild").build({
      entryPoints: [entry],
      outfile: `${out}/main.js`,
      bundle: true,
      platform: target,
      define: production,
      minify,
      ...(esm && { format: "esm", banner: { js: loader } }),
      sourcemap: "external",
      metafile: true,
      logLevel: "error",
    });
    const inputs = Object.values(metafile.outputs).flatMap((it) => Object.entries(it.inputs));
    return inputs.filter(([, it]) => it.bytesInOutput).map(([file]) => file);
  },

  async webpack() {
    const settings = {
      entry,
      target: target === "node" ? "node" : "web",
      mode: minify ? "production" : "development",
      devtool: "hidden-source-map",
      output: { path: out, filename: "main.js", module: esm },
      experiments: { outputModule: esm },
    };
    const stats = await require("util").promisify(require("webpack"))(settings);
    if (stats.hasErrors()) throw new Error(stats.toString("errors-only"));
    return stats.toJson({ all: false, modules: true, dependentModules: true, nestedModules: true })
      .modules.flatMap((it) => it.modules ?? it).map((it) => it.nameForCondition ?? "");
  },

  async rollup() {
    const plugin = (name, settings) => require(`@rollup/plugin-${name}`)(settings);
    const isNode = target === "node";
    const plugins = [
      plugin("replace", { values: production, preventAssignment: true }),
      plugin("node-resolve", { browser: !isNode, preferBuiltins: true, exportConditions: [target] }),
      plugin("commonjs"),
      plugin("json"),
      minify && plugin("terser"),
    ];
    const bundle = await require("rollup").rollup({ input: entry, plugins, onwarn() {} });
    const format = esm ? "es" : isNode ? "cjs" : "iife";
    const { output } = await bundle.write({ file: `${out}/main.js`, format, sourcemap: "hidden" });
    return Object.entries(output[0].modules).filter(([, it]) => it.renderedLength).map(([id]) => id);
  },

  async ncc() {
    const settings = { minify, esm, sourceMap: true, sourceMapRegister: false, cache: false };
    const { code, map } = await require("@vercel/ncc")(entry, { ...settings, quiet: true });
    fs.writeFileSync(`${out}/main.js`, code);
    fs.writeFileSync(`${out}/main.js.map`, map);
    return JSON.parse(map).sources;
  },

  async alone() {
    const { packages } = JSON.parse(fs.readFileSync("package-lock.json"));
    for (const [folder, { version }] of Object.entries(packages).filter(([folder]) => folder)) {
      const name = folder.split("node_modules/").pop();
      // Since React 19 its renderer has an entry point of its own.
      const entries = name === "react-dom" ? [name, "react-dom/client"] : [name];
      const others = (build) =>
        build.onResolve({ filter: /^[^./]/ }, (it) =>
          entries.includes(it.path) ? undefined : { external: true },
        );
      const contents = entries.map((it, n) => `export * as all${n} from "${it}";`).join("");
      const stem = `${out}/${encodeURIComponent(`${name}@${version}`)}`;
      const built = await require("esbuild").build({
        stdin: { contents, resolveDir: path.resolve(folder.slice(0, folder.lastIndexOf("node_modules"))) },
        outfile: `${stem}.js`,
        bundle: true,
        format: "cjs",
        platform: target,
        define: production,
        minify: true,
        metafile: true,
        plugins: [{ name: "others", setup: others }],
        logLevel: "silent",
      }).catch(() => console.error(`${name} has no entry point`));
      if (!built) continue;
      const modules = Object.keys(built.metafile.inputs).filter((it) => /\.[cm]?js$/.test(it) && fs.existsSync(it));
      fs.writeFileSync(`${stem}.cjs`, modules.map((it) => fs.readFileSync(it)).join("\n"));
    }
  },
};

fs.mkdirSync(out, { recursive: true });
bundlers[bundler]().then((modules) => modules && fs.writeFileSync(`${out}.json`, JSON.stringify(modules)));
