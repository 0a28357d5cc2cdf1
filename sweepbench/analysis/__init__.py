"""Works out what stored results show. It only reads: it calls no model and writes nothing."""
