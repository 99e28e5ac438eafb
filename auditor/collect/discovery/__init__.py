"""Finding a site's pages from robots.txt, sitemaps and links."""
