import typescript from "typescript-eslint";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "dangerouslySetInnerHTML"].join("|");

export default typescript.config({ignores: ["src/data/generated"]}, ...typescript.configs.strict, {
  rules: {
    eqeqeq: ["error", "always", {null: "ignore"}],
    "no-restricted-syntax": [
      "error",
      {
        selector: `:matches(Identifier, JSXIdentifier)[name=/^(${markup})$/]`,
        message: "Names from users' files must stay text.",
      },
    ],
  },
});
