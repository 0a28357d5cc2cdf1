DROP TABLE store.attachments;
