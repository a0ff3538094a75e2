// Chart.js is embedded in the page as a global.
declare const Chart: new (canvas: Element, configuration: object) => object;
