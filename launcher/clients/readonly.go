package clients

// ReadOnly reports whether corral only reads this client's config, which is YAML.
func (c Client) ReadOnly() bool { return c.ID == "continue" || c.ID == "goose" }
