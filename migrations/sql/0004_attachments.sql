-- The images and PDFs of tasks. A task names each by its hash.
CREATE TABLE store.attachments (
    sha256 TEXT NOT NULL,
    content BYTEA NOT NULL,
    CONSTRAINT attachments_pkey PRIMARY KEY (sha256)
);
