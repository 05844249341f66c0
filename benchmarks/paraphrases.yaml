# Model-written and model-labelled, before search was tuned. Do not edit an entry to suit a result.
# Only the 1st, 3rd, 5th... entry of `memories` and of `unrelated` may guide a change. The rest are held out.

# [title, content, a query that asks for this memory in other words]
memories:
  - [Orders are kept in SQLite, "We chose SQLite over Postgres for orders, because the shop runs on one machine and a backup is a file copy.", which database did we pick]
  - [Retries use a jittered delay, "Failed calls to the payment gateway are repeated up to five times, with exponential backoff and jitter.", how long do we wait before trying a charge again]
  - [Prices are integers, "Store every price in cents. Floats gave totals that were off by one cent on large carts.", how should money amounts be represented]
  - [Login loop on Safari, "Safari dropped the session cookie because SameSite=None was set without Secure. Fixed in auth/cookies.py.", people on iPhones could not stay signed in]
  - [The user prefers tabs, "Indent with tabs in all Go and Make files, and never reformat code that a change does not touch.", whitespace conventions]
  - [Worker ran out of memory, "The thumbnail worker kept every decoded image in a module-level list. RSS grew until the OOM killer ended it.", RAM leak in picture resizing]
  - [Deploys go out on Tuesdays, "Production is updated on Tuesday mornings only, and never on a Friday or before a holiday.", when are we allowed to ship a release]
  - [Flaky checkout test, "test_checkout failed about once in twenty runs, because it depended on the order of a set. It now sorts.", spec that breaks intermittently in CI]
  - [Timestamps are UTC, "All times are stored in UTC, and converted to the customer's zone only in templates.", how do we deal with daylight saving]
  - [Secrets live in Vault, "API keys and passwords are read from HashiCorp Vault at start. Nothing of the kind goes in .env files or git.", where do credentials come from]
  - [N+1 on the product list, "The catalogue page made one SELECT for each product's brand. A join cut it from 900 ms to 40 ms.", why was browsing items so slow]
  - [Emails go through Postmark, "Receipts and password resets are sent with Postmark. SendGrid put too many of them in spam.", which provider delivers our transactional mail]
  - [Rate limit of the public API, "Each token may make 100 requests a minute. Beyond that the gateway answers 429 with Retry-After.", throttling for clients that call too often]
  - [Soft delete for customers, "A removed customer gets deleted_at set, and the row is purged after 30 days to satisfy the GDPR.", what happens when somebody closes their account]
  - [Double charge on refresh, "Reloading the confirmation page posted the form again. Each payment now carries an idempotency key.", buyers were billed twice]
  - [Use pnpm, "The frontend is installed with pnpm. Running npm or yarn writes a second lockfile and breaks the build.", which JavaScript package manager]
  - [Logs are JSON, "Every service writes one JSON object a line to stdout, with a request_id. Loki collects them.", format of diagnostic output]
  - [Feature flags with Unleash, "New behaviour is hidden behind an Unleash flag, and enabled for 5% of users first.", gradual rollout toggles]
  - [Deadlock in stock reservation, "Two transactions locked inventory rows in opposite orders. Rows are now always locked by ascending SKU.", concurrent purchases froze waiting on each other]
  - [Uploads are stored in S3, "Files from customers go to the shop-uploads bucket through presigned URLs, and never touch the app's disk.", where do attachments end up]
  - [Squash before merging, "Pull requests are squashed into one commit with an imperative subject. No merge commits on main.", how to keep git history tidy]
  - [Certificate expired in March, "The site was down for two hours because certbot's timer was disabled. An alert now fires 14 days before expiry.", HTTPS outage]
  - [CSV export garbled names, "Excel showed é as Ã©, because the file had no byte order mark. We now write utf-8-sig.", accented characters look wrong in spreadsheets]
  - [Cursor pagination, "List endpoints take an opaque cursor in place of an offset, so that rows are not skipped while new ones arrive.", fetching the next batch of results]
  - [Passwords are hashed with Argon2, "We moved from bcrypt to Argon2id. An old hash is upgraded at the next successful login.", how are user secrets protected at rest]
  - [Nightly backups, "A cron job at 02:00 copies the database to another region. Restoring was rehearsed in May and took 11 minutes.", disaster recovery plan]
  - [The user wants short answers, "Reply in a few sentences, with no preamble and no emoji. Show the diff and do not describe it.", be concise and avoid verbosity]
  - [Docker image shrunk, "A multi-stage build on python:slim took the image from 1.4 GB to 180 MB.", making the container smaller]
  - [XSS in reviews, "Review text was rendered with the safe filter, so a script tag ran in other shoppers' browsers. It is escaped now.", security hole with injected HTML in comments]
  - [Translations use gettext, "Strings are wrapped in _() and extracted to .po files. German and French are complete, and Spanish is at 60%.", supporting other languages]
  - [Stale prices after an edit, "Redis held the product page for an hour, and nothing evicted it on save. The admin now publishes an invalidation.", cache showed outdated data]
  - [Background jobs run on Celery, "Slow work, such as invoices and imports, is put on a RabbitMQ queue and done by Celery workers.", asynchronous task processing]
  - [Migrations must be reversible, "Each Alembic revision needs a working downgrade, and adds columns as nullable first.", rules for changing the schema]
  - [Colour contrast of buttons, "Grey on white failed WCAG AA. Buttons now have a ratio of 4.5 to 1, and icons have aria-labels.", accessibility for visually impaired people]
  - [VAT by destination, "Within the EU the rate of the buyer's country applies. Businesses with a valid VAT number pay none.", how is sales tax calculated]
  - [Disk filled on the build machine, "Old Docker layers used all 200 GB of the runner. A weekly docker system prune keeps it clear.", no space left on the CI server]
  - [Webhooks are signed, "Check the HMAC-SHA256 in the Stripe-Signature header against the raw body, before parsing it.", verifying that a callback is authentic]
  - [Maria owns billing, "Ask Maria Okafor before changing anything under billing/. She reviews every invoice change.", who is responsible for the invoicing code]
  - [Python 3.11 is the minimum, "We dropped 3.9 and 3.10 in order to use tomllib and exception groups.", oldest interpreter version that we support]
  - [Search uses Meilisearch, "Product lookup tolerates typos through Meilisearch. Elasticsearch needed too much memory for our host.", finding items despite misspellings]
  - [Circular import in models, "orders.py and customers.py imported each other, and start-up failed. The shared types moved to base.py.", modules that depend on one another crash at boot]
  - [On-call rota, "Engineers take the pager for a week in turn, starting on Monday. PagerDuty escalates after 15 minutes.", who gets woken up for incidents at night]
  - [Refunds need approval, "A refund above 200 euros waits until a manager confirms it in the admin.", giving a customer their money back]
  - [Mock the clock in tests, "Use time-machine to freeze time. Tests must never call sleep.", faking the current date in unit specs]
  - [CORS blocked the widget, "The embedded cart failed on partner sites, since the preflight lacked Access-Control-Allow-Origin.", browser refuses cross-domain requests]
  - [Monolith and not microservices, "With four developers we keep one deployable, split into modules. Separate services would cost more than they give.", why did we not break the app apart]
  - [Shipping labels from DHL, "Labels come from the DHL Parcel API as PDF. Its sandbox rejects postcodes outside Germany.", courier integration for deliveries]
  - [Connection pool exhausted, "Handlers that raised did not return their connection, so after 20 errors every request hung. They use a with block now.", server stops responding after repeated exceptions]

# [title, content]: on nearby subjects, and asked for by no query.
distractors:
  - [Analytics are in ClickHouse, "Page views are written to ClickHouse in batches. It is not used for anything that the shop needs to run."]
  - [Payment page wording, "The button says Pay now. Legal asked for the total to be shown right above it."]
  - [Price filter slider, "The slider on the category page moves in steps of five, and remembers where it was."]
  - [Login page redesign, "The form is now centred, and the logo is an SVG."]
  - [Image alt text, "Editors fill in the alt text in the admin. It is required for the first image of a product."]
  - [Staging is reset daily, "Staging gets a fresh anonymised copy of the data at 06:00."]
  - [Test names, "A test's name is a sentence that says what holds."]
  - [Newsletter schedule, "Marketing sends the newsletter on the first Thursday of the month, from its own tool."]
  - [API versions, "The version is in the path. v1 is frozen, and gets only security fixes."]
  - [Customer numbers, "A customer number has eight digits, and the last is a check digit."]
  - [Branch names, "Start a branch's name with the ticket's number."]
  - [CSV import of products, "The first row must hold the column names. An unknown column is an error."]
  - [Docker Compose for development, "docker compose up starts the app, Redis and a mail catcher."]
  - [Review stars, "The average is rounded to the nearest half star, and hidden below three reviews."]
  - [Redis version, "We run Redis 7, with append-only persistence off."]
  - [Invoice numbers, "Invoice numbers have no gaps, and start again each year."]
  - [Dark theme, "The theme follows prefers-color-scheme. There is no switch for it."]
  - [Stand-up time, "The team meets at 09:45 for ten minutes."]
  - [Gift cards, "A gift card is valid for three years, and can be spent in parts."]
  - [Sitemap, "The sitemap is rebuilt when a product is published, and split at 50,000 URLs."]
  - [Type hints, "New code is typed. mypy is strict in every package but legacy/."]
  - [Wish lists, "A guest's wish list is kept in localStorage, and merged into the account later."]
  - [Health endpoint, "/health answers 200 without touching the database. The load balancer asks it every 5 s."]
  - [Fonts are self-hosted, "Inter is served from our own domain as WOFF2."]

# No memory answers these.
unrelated:
  - what is the weather
  - how do I bake sourdough bread
  - who won the world cup
  - what is the capital of Australia
  - can you recommend a good film
  - how far away is the moon
  - my cat will not eat
  - what are the rules of chess
  - is it going to rain tomorrow
  - how do I tune a guitar
  - when did the Roman empire fall
  - what is the best time to plant tomatoes
  - how do vaccines work
  - where should we go on holiday
  - how do I train a neural network
  - what is the shader for water reflections
  - why does the Bluetooth driver disconnect
  - how does the Rust borrow checker work
  - which motor does the robot arm use
  - how do I solder a circuit board
  - what is a good name for a dog
  - how many players are on a rugby team
  - tell me a joke
  - how is the physics engine stepped in the game
