openapi: 3.1.0
info:
  title: hearsay
  version: "1"
  description: The HTTP API of one agent. Later releases may add fields. http.md explains it.
servers:
  - url: http://127.0.0.1:7451
security:
  - {}
  - token: []

paths:
  /healthz:
    get:
      summary: Whether the agent listens
      security: []
      responses:
        "200":
          description: It does
          content: {application/json: {schema: {type: object, required: [status], properties: {status: {const: listening}}}}}
  /metrics:
    get:
      summary: This agent's own metrics
      responses: {"200": {$ref: "#/components/responses/Metrics"}, default: {$ref: "#/components/responses/Error"}}
  /metrics/fleet:
    get:
      summary: The fleet's watches, percentiles and lifetimes
      parameters:
        - {name: stream, in: query, description: "NAME or NAME,COLUMN", schema: {$ref: "#/components/schemas/Texts"}}
      responses: {"200": {$ref: "#/components/responses/Metrics"}, default: {$ref: "#/components/responses/Error"}}
  /v1/status:
    get:
      summary: This agent alone
      responses:
        "200": {description: Its state, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/members:
    get:
      summary: The fleet's nodes
      responses:
        "200":
          description: By name
          content:
            application/json:
              schema:
                type: object
                required: [members, coverage]
                properties:
                  members: {type: array, items: {$ref: "#/components/schemas/Member"}}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/members/{name}/retire:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Stop expecting a failed node
      responses: {"200": {$ref: "#/components/responses/Member"}, default: {$ref: "#/components/responses/Error"}}
  /v1/leave:
    post:
      summary: Leave the fleet and stop
      responses: {"200": {$ref: "#/components/responses/Member"}, default: {$ref: "#/components/responses/Error"}}
  /v1/lookup:
    get:
      summary: The node that owns a key on the ring
      parameters: [{name: key, in: query, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The owner
          content:
            application/json:
              schema:
                type: object
                required: [node, hops, coverage]
                properties:
                  key: {type: string}
                  node: {type: string}
                  id: {type: string}
                  address: {type: string}
                  hops: {type: integer}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/events:
    get:
      summary: This agent's last 1,000 events
      parameters:
        - {name: after, in: query, schema: {type: integer}}
        - {name: wait, in: query, description: "If present, wait up to 10 s for news", schema: {type: string}}
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                required: [events, last]
                properties:
                  last: {type: integer}
                  events:
                    type: array
                    items:
                      type: object
                      required: [sequence, time, kind, subject, state]
                      properties:
                        sequence: {type: integer}
                        time: {type: string, format: date-time}
                        kind: {enum: [member, coverage, rule, watch, model, problem, agent]}
                        subject: {type: string}
                        state: {type: string}
                        group: {type: string}
                        value: {type: number}
                        detail: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /v1/watches:
    get:
      summary: The watches and their states, from memory
      responses:
        "200":
          description: By name
          content:
            application/json:
              schema:
                type: object
                required: [watches, coverage]
                properties:
                  watches: {type: array, items: {$ref: "#/components/schemas/Watch"}}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/watches/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      summary: Add or replace a watch
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Definition"}}}}
      responses: {"200": {$ref: "#/components/responses/Edit"}, default: {$ref: "#/components/responses/Error"}}
    get:
      summary: Ask the fleet for a watch's value
      responses: {"200": {$ref: "#/components/responses/Watch"}, default: {$ref: "#/components/responses/Error"}}
    delete:
      summary: Remove a watch
      responses: {"200": {$ref: "#/components/responses/Edit"}, default: {$ref: "#/components/responses/Error"}}
  /v1/watches/{name}/refit:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Fit a new model
      responses: {"200": {$ref: "#/components/responses/Watch"}, default: {$ref: "#/components/responses/Error"}}
  /v1/streams:
    get:
      summary: The streams of the last hour
      parameters: [{name: prefix, in: query, schema: {type: string}}]
      responses:
        "200":
          description: By name
          content:
            application/json:
              schema:
                type: object
                required: [streams, more, coverage]
                properties:
                  more: {type: boolean}
                  coverage: {$ref: "#/components/schemas/Coverage"}
                  streams:
                    type: array
                    items:
                      type: object
                      required: [name, columns]
                      properties:
                        name: {type: string}
                        types: {$ref: "#/components/schemas/Texts"}
                        columns: {$ref: "#/components/schemas/Texts"}
                        labels: {$ref: "#/components/schemas/Texts"}
                        nodes: {type: integer}
                        series: {type: integer}
                        overflow: {type: boolean}
                        idle_s: {type: integer}
        default: {$ref: "#/components/responses/Error"}
  /v1/streams/{name}/rows:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Give rows to a stream, all or none
      parameters:
        - {name: weight, in: query, schema: {type: string}}
        - {name: label, in: query, schema: {$ref: "#/components/schemas/Texts"}}
        - {name: separator, in: query, schema: {type: string}}
        - {name: decimal_comma, in: query, description: On if present, schema: {type: string}}
        - {name: decimal_point, in: query, description: On if present, schema: {type: string}}
        - {name: encoding, in: query, description: A name that iconv knows, schema: {type: string, default: utf-8}}
      requestBody:
        required: true
        content: {text/csv: {schema: {type: string}}, application/x-ndjson: {schema: {type: string}}}
      responses:
        "200":
          description: What became of them
          content:
            application/json:
              schema:
                type: object
                required: [accepted, skipped]
                properties:
                  stream: {type: string}
                  accepted: {type: integer}
                  skipped: {type: integer}
                  warnings: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Error"}
  /v1/streams/{name}/quantiles:
    parameters: &summary
      - {$ref: "#/components/parameters/name"}
      - {$ref: "#/components/parameters/where"}
      - {$ref: "#/components/parameters/via"}
      - {name: column, in: query, schema: {type: string}}
      - {name: window, in: query, schema: {type: string, default: 5m}}
      - {name: by, in: query, schema: {type: string}}
    get:
      summary: Quantiles over the fleet
      parameters: [{name: q, in: query, description: "0.99, p99 or 99%", schema: {$ref: "#/components/schemas/Texts"}}]
      responses: {"200": {$ref: "#/components/responses/Summary"}, default: {$ref: "#/components/responses/Error"}}
  /v1/streams/{name}/histogram:
    parameters: *summary
    get:
      summary: A histogram over the fleet
      parameters:
        - {name: bins, in: query, schema: {type: integer}}
        - {name: kind, in: query, schema: {enum: [equal-width, equal-probability]}}
      responses: {"200": {$ref: "#/components/responses/Summary"}, default: {$ref: "#/components/responses/Error"}}
  /v1/metrics:
    post:
      summary: OTLP metrics, with the bodies and errors of that specification
      requestBody: {required: true, content: {application/json: {}, application/x-protobuf: {}}}
      responses:
        "200": {description: Taken whole or in part, content: {application/json: {}, application/x-protobuf: {}}}
  /v1/lifetimes:
    get:
      summary: How long agents run
      responses:
        "200":
          description: The estimates are null, with a reason, until there are enough deaths
          content:
            application/json:
              schema:
                type: object
                required: [shape, scale_s, mean_s, deaths, coverage]
                properties:
                  shape: {type: [number, "null"]}
                  scale_s: {type: [number, "null"]}
                  mean_s: {type: [number, "null"]}
                  median_s: {type: number}
                  intervals: {type: object, additionalProperties: {type: array, items: {type: [number, "null"]}}}
                  reason: {type: string}
                  deaths: {type: number}
                  undecided: {type: integer}
                  fingers:
                    type: object
                    properties:
                      tuned: {type: boolean}
                      default_interval_s: {type: number}
                      intervals_s: {type: array, items: {type: number}}
                  warnings: {$ref: "#/components/schemas/Texts"}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/rtt:
    get:
      summary: The round trip to a node, or between two
      parameters: [{name: node, in: query, required: true, schema: {$ref: "#/components/schemas/Texts"}}]
      responses:
        "200": {description: The path, content: {application/json: {schema: {$ref: "#/components/schemas/Path"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/nearest:
    get:
      summary: The nodes nearest this one
      parameters: [{name: "n", in: query, schema: {type: integer}}, {$ref: "#/components/parameters/where"}]
      responses:
        "200":
          description: Nearest first
          content:
            application/json:
              schema:
                type: object
                required: [nodes, coverage]
                properties:
                  nodes:
                    type: array
                    items: {type: object, properties: {node: {type: string}, rtt_ms: {type: number}, error_ms: {type: number}}}
                  warnings: {$ref: "#/components/schemas/Texts"}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sites:
    get:
      summary: Groups of nodes that are near each other
      parameters: [{$ref: "#/components/parameters/within"}, {$ref: "#/components/parameters/via"}]
      responses:
        "200":
          description: The sites
          content:
            application/json:
              schema:
                type: object
                required: [sites, coverage]
                properties:
                  sites:
                    type: array
                    items:
                      type: object
                      required: [weight, members]
                      properties:
                        name: {type: string}
                        weight: {type: number}
                        nodes: {type: number}
                        members: {$ref: "#/components/schemas/Texts"}
                        labels: {$ref: "#/components/schemas/Labels"}
                        rtt_ms: {$ref: "#/components/schemas/Numbers"}
                        error_ms: {type: number}
                  outliers: {$ref: "#/components/schemas/Texts"}
                  own_site: {type: [string, "null"]}
                  within_ms: {type: number}
                  warnings: {$ref: "#/components/schemas/Texts"}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/coordinates:
    get:
      summary: Each node's coordinate, in milliseconds, and its site
      parameters: [{$ref: "#/components/parameters/within"}]
      responses:
        "200":
          description: The nodes
          content:
            application/json:
              schema:
                type: object
                required: [nodes, coverage]
                properties:
                  nodes:
                    type: array
                    items:
                      type: object
                      properties:
                        node: {type: string}
                        site: {type: [string, "null"]}
                        position: {type: array, items: {type: number}}
                        height: {type: number}
                  warnings: {$ref: "#/components/schemas/Texts"}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/placement:
    get:
      summary: Nodes for replicas
      parameters:
        - {name: replicas, in: query, required: true, schema: {type: integer}}
        - {name: key, in: query, schema: {type: string}}
        - {name: distinct, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/where"}
        - {$ref: "#/components/parameters/within"}
      responses:
        "200":
          description: The choice, and the paths between its nodes
          content:
            application/json:
              schema:
                type: object
                required: [replicas, coverage]
                properties:
                  replicas:
                    type: array
                    items:
                      type: object
                      properties: {node: {type: string}, site: {type: [string, "null"]}, address: {type: string}}
                  paths: {type: array, items: {$ref: "#/components/schemas/Path"}}
                  warnings: {$ref: "#/components/schemas/Texts"}
                  coverage: {$ref: "#/components/schemas/Coverage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/keys:
    get:
      summary: The fleet's keys, by id
      responses: {"200": {$ref: "#/components/responses/Keys"}, default: {$ref: "#/components/responses/Error"}}
    post:
      summary: Install a key
      requestBody: {required: true, content: {text/plain: {schema: {type: string}}}}
      responses: {"200": {$ref: "#/components/responses/Keys"}, default: {$ref: "#/components/responses/Error"}}
  /v1/keys/{name}/use:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Encrypt with the key that has this id
      responses: {"200": {$ref: "#/components/responses/Keys"}, default: {$ref: "#/components/responses/Error"}}
  /v1/keys/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    delete:
      summary: Remove the key that has this id
      parameters: [{name: force, in: query, schema: {type: boolean}}]
      responses: {"200": {$ref: "#/components/responses/Keys"}, default: {$ref: "#/components/responses/Error"}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    name: {name: name, in: path, required: true, schema: {type: string}}
    where: {name: where, in: query, description: KEY=VALUE or KEY!=VALUE, schema: {$ref: "#/components/schemas/Texts"}}
    via: {name: via, in: query, schema: {enum: [collect, gossip]}}
    within: {name: within, in: query, description: A duration such as 10ms, schema: {type: string}}

  responses:
    Error:
      description: What is wrong, and what to do
      content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}}}}}
    Metrics: {description: Prometheus's text format, content: {text/plain: {}}}
    Member: {description: The node, content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}}
    Watch: {description: The watch, content: {application/json: {schema: {$ref: "#/components/schemas/Watch"}}}}
    Summary: {description: The values, content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}}
    Edit:
      description: "`reporting` counts the nodes that hold the edit"
      content:
        application/json:
          schema:
            type: object
            required: [name, change, coverage]
            properties:
              name: {type: string}
              change: {enum: [added, replaced, unchanged, removed]}
              coverage: {$ref: "#/components/schemas/Coverage"}
    Keys:
      description: "`reporting` counts the nodes that have these keys"
      content:
        application/json:
          schema:
            type: object
            required: [keys, coverage]
            properties:
              keys: {type: array, items: {type: object, properties: {id: {type: string}, in_use: {type: boolean}}}}
              coverage: {$ref: "#/components/schemas/Coverage"}

  schemas:
    Texts: {type: array, items: {type: string}}
    Labels: {type: object, additionalProperties: {type: string}}
    Numbers: {type: object, additionalProperties: {type: number}}
    Value: {type: [number, "null"]}
    Coverage:
      type: object
      required: [nodes, reporting, expected, age_s]
      properties: {nodes: {type: integer}, reporting: {type: integer}, expected: {type: integer}, age_s: {type: number}}
    Member:
      type: object
      required: [name, status]
      properties:
        name: {type: string}
        id: {type: string}
        address: {type: string}
        status: {enum: [alive, failed, left]}
        labels: {$ref: "#/components/schemas/Labels"}
    Definition:
      type: object
      required: [rule]
      properties:
        rule: {type: string}
        window: {type: string, default: 5m}
        rows: {type: integer}
        expire: {type: string, default: 15m}
        for: {type: string, default: 10s}
        by: {type: string}
        refit: {type: boolean, default: false}
        forget_after: {type: string}
        refit_after: {type: string, default: 5s}
        model: {$ref: "#/components/schemas/Numbers"}
        algorithm: {enum: [lend, dremo]}
        tangents: {type: integer}
        placement: {enum: [even, lemma]}
        centre: {type: number}
        spread: {type: number}
    Model:
      type: [object, "null"]
      required: [version, coefficients]
      properties:
        version: {type: integer}
        origin: {type: string}
        coefficients: {$ref: "#/components/schemas/Numbers"}
        dropped: {type: array, items: {type: object, properties: {feature: {type: string}, reason: {type: string}}}}
        r2: {$ref: "#/components/schemas/Value"}
        rows: {type: integer}
    Watch:
      description: A list has the fields up to `definition`. A group has `group`, and those from `state` to `worst`.
      type: object
      required: [state]
      properties:
        name: {type: string}
        rule: {type: string}
        group: {type: string}
        state: {enum: [ok, pending, firing, unknown]}
        reason: {type: string}
        definition: {$ref: "#/components/schemas/Definition"}
        value: {$ref: "#/components/schemas/Value"}
        verdict: {type: string}
        rows: {type: integer}
        worst:
          type: array
          items: {type: object, properties: {node: {type: string}, value: {$ref: "#/components/schemas/Value"}}}
        skipped: {type: integer}
        skip_reason: {type: string}
        groups: {type: array, items: {$ref: "#/components/schemas/Watch"}}
        model: {$ref: "#/components/schemas/Model"}
        earlier_models: {type: array, items: {$ref: "#/components/schemas/Model"}}
        coverage: {$ref: "#/components/schemas/Coverage"}
    Summary:
      description: A group has `group`, and the fields from `count` to `bins`.
      type: object
      required: [count, min, max]
      properties:
        stream: {type: string}
        column: {type: string}
        window_s: {type: number}
        group: {type: string}
        count: {type: number}
        min: {$ref: "#/components/schemas/Value"}
        max: {$ref: "#/components/schemas/Value"}
        quantiles:
          type: array
          items:
            type: object
            properties:
              q: {type: number}
              value: {$ref: "#/components/schemas/Value"}
              low: {$ref: "#/components/schemas/Value"}
              high: {$ref: "#/components/schemas/Value"}
        kind: {type: string}
        bins:
          type: array
          items:
            type: object
            properties:
              low: {$ref: "#/components/schemas/Value"}
              high: {$ref: "#/components/schemas/Value"}
              count: {type: number}
        by: {type: string}
        groups: {type: array, items: {$ref: "#/components/schemas/Summary"}}
        overflow: {type: number}
        warnings: {$ref: "#/components/schemas/Texts"}
        coverage: {$ref: "#/components/schemas/Coverage"}
    Path:
      type: object
      required: [rtt_ms, verified]
      properties:
        from: {type: string}
        to: {type: string}
        rtt_ms: {type: number}
        source: {enum: [measured, estimated]}
        verified: {type: boolean}
        estimate_ms: {type: number}
        error_ms: {type: number}
        warnings: {$ref: "#/components/schemas/Texts"}
        coverage: {$ref: "#/components/schemas/Coverage"}
    Status:
      type: object
      required: [name, joined, parent, neighbours, sent, rejected, coverage]
      properties:
        name: {type: string}
        id: {type: string}
        incarnation: {type: integer}
        address: {type: string}
        labels: {$ref: "#/components/schemas/Labels"}
        version: {type: string}
        time: {type: string, format: date-time}
        profile: {enum: [lan, wan, metered]}
        encrypted: {type: boolean}
        uptime_s: {type: number}
        joined: {type: boolean}
        parent: {type: [string, "null"]}
        children: {$ref: "#/components/schemas/Texts"}
        neighbours: {$ref: "#/components/schemas/Texts"}
        coverage: {$ref: "#/components/schemas/Coverage"}
        sent:
          description: By purpose
          type: object
          additionalProperties:
            type: object
            properties: {messages: {type: integer}, datagrams: {type: integer}, acks: {type: integer}, bytes: {type: integer}}
        sent_bytes: {type: integer}
        received_bytes: {type: integer}
        monthly_bytes: {type: integer}
        rejected: {$ref: "#/components/schemas/Numbers"}
        accepted: {$ref: "#/components/schemas/Numbers"}
        skipped_rows:
          description: By watch
          type: object
          additionalProperties: {type: object, properties: {rows: {type: integer}, reason: {type: string}}}
        coordinate:
          type: object
          properties:
            position: {type: array, items: {type: number}}
            shortcut: {type: array, items: {type: number}}
            height: {type: number}
            error: {type: number}
            samples: {type: integer}
        series: {type: object, properties: {held: {type: integer}, limit: {type: integer}, bytes: {type: integer}}}
        statsd: {type: string}
        storage_error: {type: string}
        alerts:
          type: object
          properties:
            firing: {type: array, items: {$ref: "#/components/schemas/Labels"}}
            targets:
              type: array
              items:
                type: object
                properties:
                  kind: {enum: [alertmanager, webhook]}
                  server: {type: string}
                  delivered: {type: integer}
                  failed: {type: integer}
                  waiting: {type: integer}
                  dropped: {type: integer}
                  error: {type: string}
